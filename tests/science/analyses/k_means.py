import numpy as np

rng = np.random.default_rng(3)
points = np.concatenate([rng.normal(centre, 1, (200, 2)) for centre in (0, 5, 10)])
centres = points[rng.choice(len(points), 3, replace=False)]
for _ in range(20):
    nearest = np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1)
    centres = np.array([points[nearest == k].mean(axis=0) for k in range(3)])
print(centres, repr(np.bincount(nearest)))
