import numpy as np
import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
rates = pd.DataFrame({"placed": pd.date_range("2022-12-01", periods=30, freq="MS"), "rate": np.linspace(1, 1.3, 30)})
priced = pd.merge_asof(orders.sort_values("placed"), rates.astype({"placed": orders["placed"].dtype}), on="placed")
print(round(priced.eval("unit_cents * rate").sum(), 2), len(priced.query("rate > 1.1 and region == 'north'")))
