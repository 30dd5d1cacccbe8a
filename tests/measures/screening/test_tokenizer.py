from tokenizers import Tokenizer, normalizers

from measures.screening.encoder import encoder_file
from measures.screening.tokenizer import OVERLAP, WINDOW, MessageTokenizer

TEXTS = [
    "",
    " ",
    "¿Viven TAPIRES en Perú?",
    "<s> a<mask></s> <unk>",
    "ﬁsh İ ①\0\u200b𓃰𓃰 🦊 熊猫",
    "aaaaaaa !!!!! " * 60,
]


def test_the_tokens_are_those_of_the_whole_vocabulary():
    path = encoder_file("tokenizer.json")
    ours, whole = MessageTokenizer(path), Tokenizer.from_file(str(path))
    whole.normalizer = normalizers.Sequence([whole.normalizer, normalizers.Lowercase()])
    whole.encode_special_tokens = True
    whole.no_padding()
    whole.enable_truncation(WINDOW, stride=OVERLAP)
    for text in TEXTS:
        first = whole.encode(text)
        assert ours.windows(text) == [(part.ids, part.offsets) for part in (first, *first.overflowing)]
    assert len(ours.windows(TEXTS[-1])) > 1
