"""Long lists of categories, and free text."""

import json

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.testing import assert_array_equal

from secateur.tables.columns import full_matrix
from secateur.tables.reading import read_table
from secateur.tables.schema import Column, Schema, WordColumns
from secateur.tables.words import PORTABLE_WORD, WORD

nan = np.nan


def test_thousands_of_codes_keep_their_vocabulary_and_ids_do_not():
    rows = range(9000)
    frame = pd.DataFrame(
        {
            "code": [f"w{at % 5000:04}" for at in rows],
            "id": [f"c{at}" for at in rows],
            "name": [f"n{at % 8998}" for at in rows],
        }
    )
    schema = Schema.infer(frame)
    assert schema.names == ["code", "name"]
    assert_array_equal(schema.matrix(frame)[:, 0], np.arange(9000) % 5000)
    assert schema.categories[1] == ["n0", "n1"]


def test_text_is_told_from_phrases_that_recur_and_comes_last():
    frame = pd.DataFrame(
        {
            "review": [f"it was {'good' if at % 4 else 'Bad'}, order{at}" for at in range(120)],
            "job": [f"head of unit {at % 25}" for at in range(120)],
            "person": [f"Person {at}" for at in range(120)],
        }
    )
    schema = Schema.from_json(json.loads(json.dumps(Schema.infer(frame, text=True).to_json())))
    assert [column.kind for column in schema.columns] == ["category", "category", "text"]
    assert schema.columns[2].levels == ["Bad", "good"]
    assert (schema.texts, schema.plain_width, list(schema.categories)) == ([WordColumns(2, 3, 2)], 2, [0, 1])
    assert schema.matrix(frame)[:3, 2].tolist() == [0, 1, 1]


def test_a_cell_keeps_its_rarest_known_words_once_each():
    schema = Schema([Column("note", "text", ["iPod", "café", "na", "the"], width=2)], ["note"])
    cells = ["The CAFÉ's the_best", "the iPod, the café", "ipod", "other", "NA", None]
    expected = [[1, 3], [0, 1], [0, nan], [nan, nan], [nan, nan], [nan, nan]]
    assert_array_equal(schema.matrix({"note": cells}), expected)
    assert_array_equal(full_matrix(schema, {"note": cells}), expected)
    assert_array_equal(schema.matrix({"note": cells[0]}), expected[:1])


def test_the_portable_pattern_matches_the_same_characters():
    characters = [chr(point) for point in [*range(0x850), *range(0x2000, 0x2C00), *range(0x4E00, 0x4F00)]]
    portable = pc.match_substring_regex(characters, PORTABLE_WORD).to_pylist()
    assert portable == [bool(WORD.match(character)) for character in characters]


def test_the_words_of_real_reviews_predict_their_label(shared_data):
    from scipy import sparse
    from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score

    table = read_table(shared_data / "exports" / "reviews.csv.gz")
    schema = Schema.infer(table, exclude=["Recommended IND"], text=True)
    assert [column.name for column in schema.columns if column.kind == "text"] == ["Title", "Review Text"]
    bags = []
    for text in schema.texts:
        codes = schema.matrix(table)[:, text.start : text.stop]
        rows, places = np.nonzero(codes >= 0)
        entries = (np.ones(len(rows)), (rows, codes[rows, places].astype(int)))
        bags.append(sparse.csr_matrix(entries, (len(codes), text.words)))
    joined = table.frame["Title"].fillna("") + " " + table.frame["Review Text"].fillna("")
    ours, reference = (
        cross_val_score(LogisticRegression(), X, table.frame["Recommended IND"], scoring="roc_auc").mean()
        for X in (
            TfidfTransformer().fit_transform(sparse.hstack(bags)),
            TfidfVectorizer().fit_transform(joined),
        )
    )
    assert ours > reference - 0.01 > 0.85
