import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
monthly = orders.set_index("placed")["units"].resample("MS").sum()
print(pd.DataFrame({"units": monthly, "growth": monthly.pct_change(), "to_date": monthly.cumsum()}))
