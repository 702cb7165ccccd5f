import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
orders["quarter"] = orders["placed"].dt.to_period("Q")
print(orders.pivot_table("unit_cents", "region", "quarter", aggfunc="sum", margins=True).to_string())
