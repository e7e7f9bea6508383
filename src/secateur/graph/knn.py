"""W_ij = 1 where either row is among the other's k nearest."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

# A k-d tree is exact and fast at any size in few dimensions. In more, exact search is quadratic.
TREE_DIMENSIONS = 8
EXACT_ROWS = 50_000
# Wide sparse rows are projected at random to this many dimensions before an approximate search.
PROJECTED_DIMENSIONS = 128
QUERY_ROWS = 4096
LINKS, BUILD_BREADTH, SEARCH_BREADTH = 24, 40, 40


def knn_similarity(X: Any, neighbours: int) -> sparse.csr_array:
    rows = X.shape[0]
    if rows == 1:
        return sparse.csr_array(np.ones((1, 1)))
    nearest = nearest_rows(X, min(neighbours, rows - 1))
    starts = np.arange(0, nearest.size + 1, nearest.shape[1])
    directed = sparse.csr_array((np.ones(nearest.size, np.float32), nearest.ravel(), starts), (rows, rows))
    directed.sum_duplicates()
    return directed.maximum(directed.T).tocsr()


def nearest_rows(X: Any, count: int, exact: bool | None = None) -> np.ndarray:
    """(rows, count): each row's nearest other rows. By default exact wherever that is affordable."""
    rows = np.arange(X.shape[0])[:, None]
    if X.shape[1] <= TREE_DIMENSIONS and not sparse.issparse(X):
        from scipy.spatial import KDTree

        found = KDTree(X).query(X, count + 1)[1]
    elif len(rows) <= EXACT_ROWS if exact is None else exact:
        found = _exact(X, count + 1)
    else:
        found = _approximate(X, count + 1)
    # Drop the row itself. Among many copies it may not have been found; then drop the farthest.
    itself = found == rows
    itself[:, -1] |= ~itself.any(axis=1)
    found = found[~itself].reshape(len(rows), count)
    return np.where(found < 0, rows, found)


def _exact(X: Any, count: int) -> np.ndarray:
    from sklearn.neighbors import NearestNeighbors

    index, threads = NearestNeighbors(algorithm="brute").fit(X), _threads()

    def search(start: int) -> np.ndarray:
        # With threads of its own, scikit-learn breaks ties in distance by how it shares out the rows.
        with threadpool_limits(1, user_api="openmp"):
            return index.kneighbors(X[start : start + QUERY_ROWS], count, return_distance=False)

    with threadpool_limits(1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        return np.concatenate(list(pool.map(search, range(0, X.shape[0], QUERY_ROWS))))


def _threads() -> int:
    """As many as OpenMP may use here, which is how Snakemake and joblib state a job's share."""
    return min((each["num_threads"] for each in threadpool_info() if each["user_api"] == "openmp"), default=1)


def _approximate(X: Any, count: int) -> np.ndarray:
    import faiss

    if sparse.issparse(X):
        X = X @ np.random.default_rng(0).standard_normal((X.shape[1], PROJECTED_DIMENSIONS), np.float32)
    points = np.ascontiguousarray(X - X.mean(axis=0), dtype=np.float32)
    index = faiss.IndexHNSWFlat(points.shape[1], LINKS)
    index.hnsw.efConstruction, index.hnsw.efSearch = BUILD_BREADTH, max(SEARCH_BREADTH, 2 * count)
    index.add(points)
    return index.search(points, count)[1]
