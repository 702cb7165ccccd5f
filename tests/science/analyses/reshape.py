import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
wide = orders.groupby(["region", "product"])["units"].sum().unstack()
print(wide.reset_index().melt("region").tail(), wide.stack().idxmax(), pd.get_dummies(orders["region"]).sum())
print(pd.DataFrame({"tags": [["a", "b"], [], ["c"]]}).explode("tags"), wide.T.cumsum())
