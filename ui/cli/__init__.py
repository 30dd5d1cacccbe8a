"""What each command does. These load only when one runs, so that --help is instant."""
