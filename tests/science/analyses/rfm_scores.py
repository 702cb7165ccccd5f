import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
each = orders.groupby("customer").agg(last=("placed", "max"), orders=("order", "size"), spent=("unit_cents", "sum"))
each["days"] = (orders["placed"].max() - each["last"]).dt.days
each["tier"] = pd.qcut(each["spent"], 4, labels=list("DCBA"))
print(each.groupby("tier")[["days", "orders", "spent"]].mean(), pd.cut(each["days"], 5).value_counts(sort=False))
