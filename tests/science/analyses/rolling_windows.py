import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
daily = orders.groupby(orders["placed"].dt.normalize())["units"].sum()
smooth = {"week": daily.rolling("7D").mean(), "spread": daily.rolling(30).std(), "ewm": daily.ewm(span=10).mean()}
print(pd.DataFrame(smooth).iloc[::60], daily.expanding().max().iloc[-1], round(daily.autocorr(7), 9))
