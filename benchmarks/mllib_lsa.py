"""LSA by MLlib's own tokenizer, stop words, counts and `computeSVD`: the peer in backends_build.py.

python benchmarks/mllib_lsa.py FOLDER RANK OUT

Python reads the files into one JSON Lines file first, since Hadoop is far slower at listing many small ones. All else
stays in Java. It weighs by tf-idf, which is what MLlib has, and saves the singular values and the terms' vectors.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from measure import files_under
from pyspark.ml.feature import IDF, CountVectorizer, Normalizer, RegexTokenizer, StopWordsRemover
from pyspark.mllib.linalg.distributed import RowMatrix
from pyspark.mllib.util import MLUtils

from slabwork.backends.spark_session import end_session, start_session
from slabwork.dsl.pool import available_cores

folder, rank, out = Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
session = start_session(available_cores())
with TemporaryDirectory() as scratch:
    with open(f"{scratch}/texts.jsonl", "w") as rows:
        for file in files_under(folder):
            print(json.dumps({"text": file.read_bytes().decode(errors="replace")}), file=rows)
    frame = session.read.schema("text string").json(f"{scratch}/texts.jsonl")
    frame = RegexTokenizer(inputCol="text", outputCol="words", pattern=r"\W+").transform(frame)
    frame = StopWordsRemover(inputCol="words", outputCol="terms").transform(frame).select("terms").cache()
    frame = CountVectorizer(inputCol="terms", outputCol="counts", vocabSize=2**30).fit(frame).transform(frame)
    frame = IDF(inputCol="counts", outputCol="weights").fit(frame).transform(frame)
    frame = Normalizer(inputCol="weights", outputCol="row").transform(frame).select("row")
    vectors: Any = MLUtils.convertVectorColumnsFromML(frame, "row")
    matrix: Any = RowMatrix(vectors)
    matrix._java_matrix_wrapper._java_model.rows().cache()  # Each of ARPACK's products reads them.
    factors = matrix.computeSVD(rank)
    out.mkdir()
    np.savez(out / "svd.npz", values=factors.s.toArray(), terms=factors.V.toArray())
del matrix, factors  # They call Java as they go.
end_session(session)
