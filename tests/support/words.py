"""Made-up lists of tokens, tags and actions, with which seeded networks need no download."""

import itertools
import json
import string

from kinemetric.networks import bert, tag2text, weights
from kinemetric.remote import RemoteFile
from kinemetric.suites.vbench import alignment, prompts


def _words(count):
    letters = (itertools.product(string.ascii_lowercase, repeat=n) for n in range(1, 5))
    return ["".join(word) for word in itertools.islice(itertools.chain(*letters), count)]


def _vocabulary():
    tokens = ["[UNK]", *(f"##{letter}" for letter in string.ascii_lowercase), *_words(30_495)]
    model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    model |= {"max_input_chars_per_word": 100, "vocab": {t: n for n, t in enumerate(tokens)}}
    return json.dumps({"version": "1.0", "model": model, "pre_tokenizer": {"type": "Whitespace"}})


def install(patch, folder):
    actions = ["marching", *_words(399)]
    texts = {
        weights.BERT_VOCABULARY.file: _vocabulary(),
        tag2text.TAGS.file: "\n".join([*tag2text.UNUSED_TAGS, *_words(3423)]),
        prompts.ACTION_FILE: "\n".join(f"{name}\t{n}" for n, name in enumerate(actions)),
    }
    paths = {file: folder / f"words {number}" for number, file in enumerate(texts)}
    for file, text in texts.items():
        paths[file].write_text(text)
    fetch = RemoteFile.fetch
    patch.setattr(RemoteFile, "fetch", lambda self, *terms: paths.get(self) or fetch(self, *terms))
    forget()


def forget():
    bert._tokenizer.cache_clear()
    alignment.action_names.cache_clear()
