import contextlib
import sqlite3

import numpy as np
import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
with contextlib.closing(sqlite3.connect(":memory:")) as database:
    orders.to_sql("orders", database, index=False)
    totals = pd.read_sql("SELECT region, SUM(units * unit_cents) AS cents FROM orders GROUP BY 1", database)
np.save("cents.npy", totals["cents"].to_numpy())
np.savetxt("cents.txt", totals["cents"], "%d")
print(totals, repr(np.load("cents.npy")), repr(np.loadtxt("cents.txt", dtype=int)))
