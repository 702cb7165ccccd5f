import numpy as np

rng = np.random.default_rng(2)
data = rng.normal(size=(300, 5)) @ rng.uniform(size=(5, 5))
values, vectors = np.linalg.eigh(np.cov(data, rowvar=False))
print(values, np.abs(vectors[:, -1]), np.linalg.svd(data - data.mean(axis=0), compute_uv=False))
