import numpy as np

n = np.arange(1, 200_001)
print(n.sum(), (n**2).sum(), n.cumsum()[-1], n @ n, np.prod(np.arange(1, 20)), np.array([70_000]) * 70_000)
print(np.ones(3, int) << 40, np.full(2, 2**31 - 1) + 1, np.int32([2**31 - 1] * 4).sum(), (n > 0).sum() ** 2)
print(np.count_nonzero(n) ** 2, np.bincount(n % 2) ** 2, np.unique(n % 2, return_counts=True)[1] ** 2)
print(np.histogram(n, 2)[0] ** 2, np.square(100_000), np.array([3e9]).astype(int), np.where(n[:2] > 1, 2**30, 1) * 8)
