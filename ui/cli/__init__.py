"""The command line. A command's module loads only when it runs, so that --help is instant."""
