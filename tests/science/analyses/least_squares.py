import numpy as np

rng = np.random.default_rng(1)
x = np.column_stack([np.ones(500), rng.normal(size=(500, 3))])
y = x @ [2, -1, 0.5, 3] + rng.normal(size=500)
fit, residual, rank, _ = np.linalg.lstsq(x, y)
print(fit, residual, rank, np.sqrt(np.diag(np.linalg.inv(x.T @ x))), np.polyfit(x[:, 1], y, 2))
