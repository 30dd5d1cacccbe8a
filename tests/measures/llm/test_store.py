"""The file that keeps a language model's readings."""

from measures.llm.reading import Query, Reading
from measures.llm.store import stored_readings


def test_damaged_readings_are_taken_again(tmp_path):
    class Model:
        asked = 0

        def read(self, _query):
            self.asked += 1
            return Reading([1], [0], [2], [], 1, 1, {})

    model, path, queries = Model(), tmp_path / "readings.jsonl", [Query("Lynx", "B"), Query("C", "D")]
    first = stored_readings(queries, "m", path, lambda: model)
    path.write_bytes(b"\xff\x00[]\n[]\n" + path.read_bytes()[:-20])
    for _ in range(2):
        assert (stored_readings(queries, "m", path, lambda: model), model.asked) == (first, 3)
    assert b"Lynx" not in path.read_bytes()  # What people asked about is not kept.
