import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
with pd.ExcelWriter("report.xlsx") as workbook:
    orders.head(200).to_excel(workbook, sheet_name="Orders", index=False)
    orders.groupby("region")["unit_cents"].sum().to_excel(workbook, sheet_name="Totals")
for name, sheet in pd.read_excel("report.xlsx", sheet_name=None).items():
    print(name, sheet.dtypes, sheet.tail(3).to_string())
