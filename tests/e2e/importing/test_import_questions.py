"""Files with a column that contradicts their mapping, in the shapes of real exports."""

import dataclasses
import re
import shlex
import subprocess

import pytest
from imports import result


@dataclasses.dataclass
class Export:
    text: str
    column: str  # that the question names
    mapped: str  # what would settle without an answer
    settled: str
    flags: str = ""
    balance: str = ""  # of the party that the question follows


USD = "--set symbol=USD"
CNY = "--set symbol=CNY"
EUR = "--set symbol=EUR"

PAYPAL = (
    "Date,Name,Type,Status,Currency,Gross,Fee,Net,From Email Address,To Email Address,"
    "Transaction ID,Item Title,Invoice Number,Quantity,Balance,Balance Impact\n"
)

CONTRADICTORY = {
    "amazon purchases": Export(
        "Website,Order ID,Order Date,Currency,Unit Price,Unit Price Tax,Shipping Charge,"
        "Total Owed,Shipment Item Subtotal,Quantity,Order Status,Product Name\n"
        "Amazon.com,114-1,2025-02-01,USD,8.00,0.60,0,25.80,24.00,3,Shipped,Cable\n"
        "Amazon.com,114-2,2025-02-03,USD,30.00,2.25,4.99,37.24,30.00,1,Shipped,Lamp\n"
        "Amazon.com,114-1,2025-02-01,USD,2.00,0.15,0,2.15,2.00,1,Shipped,Clip\n",
        "Total Owed",
        "56.00",
        "65.19",
    ),
    "ebay total on the first row": Export(
        "Order Number,Buyer Username,Item Title,Quantity,Price,Total Incl. Postage,Sale Date\n"
        "20-1,kit,Cap,1,6.00,17.50,2025-02-01\n20-1,,Scarf,1,8.00,,\n"
        "20-2,lee,Cap,2,6.00,15.50,2025-02-02\n",
        "Total Incl. Postage",
        "26.00",
        "33.00",
        USD,
    ),
    "square": Export(
        "Date,Transaction ID,Amount,Tax,Tip,Total Collected,Fees,Net Total,Card Brand\n"
        "2025-02-01,aB1,$10.00,$0.80,$2.00,$12.80,-$0.43,$12.37,Visa\n"
        "2025-02-01,cD2,$5.00,$0.40,$0.00,$5.40,-$0.24,$5.16,Visa\n",
        "Total Collected",
        "15.00",
        "18.20",
        USD,
    ),
    "a total in finnish": Export(
        "Order,Date,Qty,Price,Yhteensä\n1,2025-02-01,2,10.00,24.80\n2,2025-02-02,1,5.00,6.20\n",
        "Yhteensä",
        "25.00",
        "31.00",
        EUR,
    ),
    "a total in json": Export(
        '{"id":1,"currency":"EUR","charge":{"grand_total":"7.14"},'
        '"items":[{"quantity":2,"price":"3.00"}]}\n',
        "charge.grand_total",
        "6.00",
        "7.14",
    ),
    "taobao": Export(
        "订单编号,总金额,买家实际支付金额,收货地址,订单创建时间,订单付款时间,退款金额\n"
        "1,60.00,0.00,上海,2025-02-01 09:00:00,,0\n"
        "2,35.00,35.00,北京,2025-02-01 10:00:00,2025-02-01 10:01:00,0\n"
        "3,18.00,0.00,天津,2025-02-01 11:00:00,2025-02-01 11:01:00,18.00\n",
        "买家实际支付金额",
        "95.00",
        "35.00",
        CNY,
    ),
    "etsy": Export(
        "Sale Date,Order ID,Buyer,Order Total,Date Paid,Date Shipped\n"
        "2025-02-01,31,kit,12.00,2025-02-01,2025-02-03\n2025-02-02,32,lee,9.00,,\n",
        "Date Paid",
        "21.00",
        "12.00",
        USD,
    ),
    "stripe uncaptured": Export(
        "id,Created date (UTC),Amount,Amount Refunded,Currency,Captured,Status,Invoice ID\n"
        "ch_a,2025-02-01 09:00:00,9.00,0.00,eur,true,Paid,in_a\n"
        "ch_b,2025-02-02 09:00:00,4.00,0.00,eur,false,Paid,\n",
        "Captured",
        "13.00",
        "9.00",
    ),
    "open invoices": Export(
        "Invoice No,Client,Date,Total,Balance Due\n7,kit,2025-02-01,90.00,0.00\n"
        "8,lee,2025-02-02,40.00,40.00\n",
        "Balance Due",
        "130.00",
        "90.00",
        USD,
    ),
    "woocommerce": Export(
        "order_id,order_date,post_status,order_total,order_currency\n"
        "1,2025-02-01,wc-completed,12.00,EUR\n2,2025-02-01,wc-cancelled,5.00,EUR\n"
        "3,2025-02-02,wc-on-hold,3.00,EUR\n4,2025-02-02,wc-refunded,2.00,EUR\n",
        "post_status",
        "22.00",
        "12.00",
    ),
    "a status in german": Export(
        'Order;Date;Total;Lage\n1;01.02.2025;12,50;Bezahlt\n2;13.02.2025;"4,00";Storniert\n',
        "Lage",
        "16.50",
        "12.50",
        EUR,
    ),
    "a second status": Export(
        "Order,Total,Status,Payment Status\n1,8.00,shipped,paid\n2,3.00,shipped,It's failed\n",
        "Payment Status",
        "11.00",
        "8.00",
        USD,
    ),
    "an empty status": Export(
        "Order,Total,Status\n1,8.00,paid\n2,3.00,\n", "Status", "11.00", "8.00", USD
    ),
    "shopify cancelled": Export(
        "Name,Financial Status,Currency,Total,Lineitem name,Created at,Cancelled at\n"
        "#1,paid,USD,20.00,Mug,2025-02-01,\n"
        "#2,paid,USD,9.00,Mug,2025-02-01,2025-02-02 10:00:00 -0500\n#2,,,,Lid,,\n",
        "Cancelled at",
        "29.00",
        "20.00",
    ),
    "a void flag": Export(
        "Receipt No,Total,Voided\n1,8.00,N\n2,3.00,Y\n", "Voided", "11.00", "8.00", USD
    ),
    "one cancelled item": Export(
        "Order,SKU,Qty,Price,Item State\n1,a,1,8.00,Shipped\n1,b,1,3.00,Cancelled\n",
        "Item State",
        "11.00",
        "8.00",
        USD,
    ),
    "refunds under another name": Export(
        "Order,Total,Total Refunds\n1,8.00,3.00\n2,3.00,0\n", "Total Refunds", "11.00", "8.00", USD
    ),
    "alipay": Export(
        "交易时间,交易对方,收/支,金额,交易状态,交易订单号\n"
        "2025-02-01 09:00:00,面馆,支出,28.00,交易成功,A1\n"
        "2025-02-02 09:00:00,朋友,收入,100.00,交易成功,A2\n"
        "2025-02-03 09:00:00,余额宝,不计收支,500.00,交易成功,A3\n",
        "收/支",
        "628.00",
        "128.00",
        CNY,
        "72.00",
    ),
    "a bank's letters": Export(
        "Date,Reference,Amount,S/H\n2025-02-01,r1,900.00,H\n2025-02-02,r2,40.00,S\n",
        "S/H",
        "940.00",
        "940.00",
        EUR,
        "860.00",
    ),
    "a bank's words": Export(
        "Date,Reference,Amount,Mutatie\n2025-02-01,r1,900.00,Bij\n2025-02-02,r2,40.00,Af\n",
        "Mutatie",
        "940.00",
        "940.00",
        EUR,
        "860.00",
    ),
    "a bank's payees": Export(
        "Date,Reference,Payee,Amount\n2025-02-01,r1,Grocer,-30.00\n2025-02-02,r2,Cafe,-4.00\n",
        "Amount",
        "-34.00",
        "-34.00",
        EUR,
        "-34.00",
    ),
    "an exchange": Export(
        "Trade ID,Time,Pair,Side,Price,Total\nt1,2025-02-01,BTCUSDT,BUY,90000,450.00\n"
        "t2,2025-02-02,BTCUSDT,SELL,95000,190.00\n",
        "Side",
        "640.00",
        "640.00",
        "--set symbol=USDT",
        "-260.00",
    ),
    "two amounts": Export(
        "Trade ID,Market,Amount,Total\nt1,BTCUSDT,0.5,450.00\n", "Total", "0.5", "450.00", USD
    ),
    "refunds as rows": Export(
        "Transaction ID,Type,Customer,Amount\nt1,Sale,kit,30.00\nt2,Refund,kit,10.00\n",
        "Type",
        "40.00",
        "40.00",
        USD,
        "20.00",
    ),
    "a sign and a swap": Export(
        "Reference,Kind,Amount\nr1,Credit,90.00\nr2,Debit,-40.00\n",
        "Amount",
        "50.00",
        "130.00",
        USD + " --swap-when Kind=Debit",
        "50.00",
    ),
    "paypal": Export(
        PAYPAL + "2025-02-01,Kit,Invoice Sent,Paid,USD,80.00,0,80.00,me@x.test,kit@x.test,"
        "INV2-A,Desk,12,1,0.00,Memo\n"
        "2025-02-02,Kit,Website Payment,Completed,USD,80.00,-2.62,77.38,kit@x.test,me@x.test,"
        "7AB,Desk,12,1,77.38,Credit\n"
        "2025-02-03,Wood,General Payment,Completed,USD,-25.00,0,-25.00,me@x.test,wood@x.test,"
        "8CD,Oak,,,52.38,Debit\n",
        "Balance Impact",
        "135.00",
        "105.00",
        balance="55.00",
    ),
    "instalments": Export(
        "Order ID,Payment Reference,Date,Description,Amount\n"
        + "".join(f"{n},P{n}{part},2025-02-01,Course,5.00\n" for part in "ab" for n in "123"),
        "Payment Reference",
        "15.00",
        "30.00",
        USD,
    ),
    "a broker": Export(
        "Date,Action,Symbol,Amount ($)\n2025-02-01,Dividend,VTSAX,14.20\n"
        "2025-02-02,Dividend,KO,3.10\n",
        "Symbol",
        "3.10",
        "17.30",
    ),
    "trades in shares": Export(
        "Date,Symbol,Qty,Price\n2025-02-01,KO,2,60.00\n2025-02-02,F,1,9.00\n",
        "Symbol",
        "9.00",
        "129.00",
    ),
    "a card's states": Export(
        "Date,Description,Amount,Currency,State\n2025-02-01,Cafe,-4.00,EUR,COMPLETED\n"
        "2025-02-02,Hotel,-80.00,EUR,REVERTED\n2025-02-02,Bar,-8.00,EUR,PENDING\n",
        "State",
        "-92.00",
        "-4.00",
    ),
    "a broker's currency": Export(
        "Date,Symbol,Amount,Währung\n2025-02-01,SAP,14.20,EUR\n2025-02-02,BMW,3.10,EUR\n",
        "Währung",
        "3.10",
        "17.30",
    ),
    "an amount for each item": Export(
        "Order,Product,Line $ Value,Amount\n1,red,a,20\n1,blue,b,5\n2,red,c,7\n",
        "Amount",
        "7",
        "32",
        USD,
    ),
}


def two_orders(column, first, second, mapped="100.00", settled="30.00"):
    """Orders of 70.00 and 30.00, with one more column."""
    text = f"Order,Date,Total,{column}\n1,2025-02-01,70.00,{first}\n2,2025-02-02,30.00,{second}\n"
    return Export(text, column, mapped, settled, USD)


def priced_items(column, first, second, settled):
    """Orders whose items come to 12.00 and 5.00, with one more column."""
    text = f"Order,SKU,Qty,Price,{column}\n1,a,3,4.00,{first}\n2,b,1,5.00,{second}\n"
    return Export(text, column, "17.00", settled, USD)


CONTRADICTORY |= {
    "a total plus tax": priced_items("Total + VAT", "14.40", "6.00", "20.40"),
    "a total after a coupon": priced_items("Total after coupon", "9.00", "5.00", "14.00"),
    "a total with postage": priced_items("Total with postage", "16.00", "9.00", "25.00"),
    "a total price with tax": priced_items("Total price incl. VAT", "14.40", "6.00", "20.40"),
    "a sum with shipping": priced_items("Summe mit Versand", "16.00", "9.00", "25.00"),
    "balances due beside a status": Export(
        "Order,Total,Status,Balance Due\n1,70.00,shipped,70.00\n", "Balance Due", "70.00", "0", USD
    ),
    "the buyer's cost": priced_items("Total Cost", "13.00", "6.00", "19.00"),
    "a final price": priced_items("Final price", "13.20", "5.50", "18.70"),
    "a total due with tax": priced_items("Amount Due", "13.20", "5.50", "18.70"),
    "the amount of one unit": Export(
        "Order,Amount,Qty,Amount Charged\n1,2.00,9,18.00\n2,3.00,4,12.00\n",
        "Amount Charged",
        "5.00",
        "30.00",
        USD,
    ),
    "a placeholder for a date": two_orders("Paid on", "n/a", "2025-02-03"),
    "a placeholder for an amount": two_orders("Amount Paid", "--", "30.00"),
    "a date of zeros": two_orders("Paid on", "0000-00-00", "2025-02-03"),
    "no date at all": two_orders("Paid on", "", "", settled="0"),
    "every balance due": two_orders("Outstanding", "70.00", "30.00", settled="0"),
    "an empty balance": two_orders("Balance Due", "70.00", ""),
    "a balance in part": two_orders("Balance Due", "25.00", "0.00"),
    "a bare balance": two_orders("Balance", "70.00", "0.00"),
    "small deposits": two_orders("Amount Paid", "7.00", "3.00", settled="10.00"),
    "a flag about the payment": two_orders("Payment OK", "N", "Y"),
    "dates about the payment": two_orders("Zahlung am", "", "2025-02-03"),
    "an open invoice": two_orders("Stage", "Sent", "Paid"),
    "unpaid in japanese": two_orders("決済", "未払い", "支払済"),
    "a cancelled shipment": two_orders("Shipping Status", "Cancelled", "Returned"),
    "a declined card": two_orders("Payment Method Status", "Declined", "Approved"),
    "a flag from pandas": two_orders("Voided", "1.0", "0.0"),
    "cancelled beside a dash": two_orders("Cancelled on", "2025-02-03", "-"),
    "cancelled beside zeros": two_orders("Cancelled on", "2025-02-03", "0000-00-00 00:00"),
    "a reason beside none": two_orders("Void Reason", "duplicate", "None"),
    "not cancelled": two_orders("Booking", "Cancelled - no refund", "NotCancelled"),
    "not refunded": two_orders("Refund Status", "Refunded", "Not yet refunded"),
    "not voided": two_orders("Void", "Voided", "Not voided"),
    "not completed": two_orders("Payment State", "Not completed", "Completed"),
    "a zero and an empty balance": Export(
        "Order,Total,Balance Due\n1,70.00,70.00\n2,30.00,0\n3,5.00,\n",
        "Balance Due",
        "105.00",
        "35.00",
        USD,
    ),
    "an empty flag beside a status": Export(
        "Order,Total,Status,Paid\n1,70.00,shipped,\n2,30.00,shipped,Y\n",
        "Paid",
        "100.00",
        "30.00",
        USD,
    ),
    "totals of json items": Export(
        '{"id":1,"currency":"EUR","items":[{"quantity":2,"price":"3.00","charged":"7.14"},'
        '{"quantity":1,"price":"1.00","charged":"1.19"}]}\n',
        "items[].charged",
        "7.00",
        "8.33",
    ),
    "cancelled json items": Export(
        '{"id":1,"currency":"EUR","items":[{"quantity":2,"price":"3.00"},'
        '{"quantity":1,"price":"1.00","state":"cancelled"}]}\n'
        '{"id":2,"currency":"EUR","items":[{"quantity":1,"price":"9.00","state":"cancelled"}]}\n',
        "items[].state",
        "16.00",
        "6.00",
    ),
    "a direction beside both parties": Export(
        "Reference,Client,Store,Amount,Dr/Cr\nr1,kit,north,90.00,CR\nr2,lee,north,40.00,DR\n",
        "Dr/Cr",
        "130.00",
        "130.00",
        USD,
        "50.00",
    ),
    "refunds by a smaller seller": Export(
        "Reference,Client,Store,Amount,Type\nr1,kit,north,90.00,Sale\nr2,kit,north,5.00,Sale\n"
        "r3,lee,south,40.00,Refund\n",
        "Type",
        "135.00",
        "135.00",
        USD,
    ),
    "receipts of one invoice": Export(
        "Invoice,Description,Total,Receipt Nr\n7,Rent,6.00,A1\n7,Rent,6.00,A2\n",
        "Receipt Nr",
        "6.00",
        "12.00",
        USD,
    ),
}

CLEAN = {
    "shopify": (
        "Name,Email,Financial Status,Paid at,Fulfillment Status,Accepts Marketing,Currency,"
        "Subtotal,Shipping,Taxes,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,"
        "Lineitem compare at price,Lineitem fulfillment status,Billing Country,Cancelled at,"
        "Payment Method,Refunded Amount,Outstanding Balance,Id,Risk Level\n"
        "#1,kit@x.test,paid,2025-02-01,unfulfilled,no,USD,14.00,4.00,1.00,19.00,2025-02-01,1,Cap,"
        "6.00,7.00,pending,IN,,credit,0.00,0.00,501,Low\n"
        "#1,kit@x.test,,,,,,,,,,2025-02-01,1,Scarf,8.00,9.00,pending,,,,,,,\n"
        "#2,lee@x.test,paid,,fulfilled,yes,USD,6.00,0.00,0.00,6.00,2025-02-02,1,Cap,6.00,7.00,"
        "fulfilled,CR,,debit,0.00,0.00,502,Low\n"
        "#3,lee@x.test,voided,,,yes,USD,6.00,0.00,0.00,6.00,2025-02-03,1,Cap,6.00,7.00,pending,CR,"
        "2025-02-03,debit,0.00,6.00,503,Low\n",
        "25.00",
    ),
    "stripe": (
        "id,Created date (UTC),Amount,Amount Refunded,Currency,Captured,Converted Amount,"
        "Converted Currency,Description,Fee,Refunded date (UTC),Status,Seller Message,"
        "Card Funding,Customer ID,Invoice ID\n"
        "ch_a,2025-02-01,9.00,2.00,usd,true,8.10,eur,Plan,0.56,2025-02-04,Paid,Done,credit,c1,in_a\n"
        "ch_b,2025-02-01,9.00,0.00,usd,true,8.10,eur,Plan,0.56,,Paid,Done,debit,c1,in_a\n"
        "ch_c,2025-02-02,4.00,0.00,usd,true,3.60,eur,Plan,0.42,,Paid,Done,debit,c2,\n",
        "20.00",
    ),
    "a signed statement": (
        "Date,Description,Type,Amount (USD),Balance\n2025-02-01,Pay,CREDIT,900.00,900.00\n"
        "2025-02-02,Refund of shoes,CREDIT,20.00,920.00\n2025-02-02,Rent,DEBIT,-400.00,520.00\n",
        "520.00",
    ),
    "credits beside debits": (
        "Date,Description,Debit,Credit (USD),Balance\n2025-02-01,Cafe,4.00,0.00,96.00\n"
        "2025-02-02,Pay,,900.00,996.00\n2025-02-03,Rent,-400.00,,596.00\n",
        "496.00",
    ),
    "amazon's settlement": (
        "date/time,type,order id,sku,quantity,order state,product sales,selling fees,total (USD)\n"
        "2025-02-01,Order,1-1,a,1,IN,10.00,-1.50,8.50\n"
        "2025-02-02,Refund,1-2,a,1,OR,-4.00,0.60,-3.40\n",
        "5.10",
    ),
    "returns with a minus": (
        "Order,Customer,Store,Type,Total,Currency\n1,kit,north,Sale,30.00,USD\n"
        "2,kit,north,Return,-10.00,USD\n",
        "20.00",
    ),
    "a total that agrees": (
        "Order,Currency,SKU,Qty,Price,Unit Cost,Weight,Total Due,State\n"
        "1,USD,a,2,3.00,2.10,6.50,10.00,OR\n2,USD,a,1,3.00,2.10,3.25,3.00,IN\n"
        "1,USD,b,1,4.00,3.50,4.40,10.00,OR\n",
        "13.00",
    ),
    "words that are no statuses": (
        "Order,Currency,Total,Served,Budget,Tax Status\n1,USD,4.00,Draft,Spending,taxable\n"
        "2,USD,5.00,Bottle,Non-refundable,none\n",
        "9.00",
    ),
    "numbered lines": (
        "id,order_id,product_name,order_total,currency\n1,7,Cap,9.00,USD\n2,7,Lid,9.00,USD\n",
        "9.00",
    ),
}

CLEAN |= {
    f"{columns}: {first}": (
        f"Order,Currency,Amount,{columns}\n1,USD,70.00,{first}\n2,USD,30.00,{second}\n",
        "100.00",
    )
    for columns, first, second in [
        ("Shipping Status", "Pending", "Sent"),
        ("Lieferstatus", "offen", "zugestellt"),
        ("Delivery Status", "Failed", "Returned"),
        ("Goods Total,Tax,Postage,Coupon", "65.00,6.00,4.00,5.00", "25.00,2.00,3.00,0"),
        ("Total excl. tax", "60.00", "25.00"),
        ("Total Cost", "50.00", "20.00"),
        ("Total Tax,Total Shipping", "7.00,40.00", "3.00,40.00"),
        ("Paid in", "Debit", "Cash"),
        ("Card", "Credit", "Debit"),
        ("Comment", "address check failed once", ""),
        ("Return Status", "Not returned", "No return"),
        ("Cancelled on", "N/A", "0000-00-00"),
        ("Balance", "70.00", "100.00"),
        ("Type", "S", "M"),
    ]
}
CLEAN["a count of items"] = (
    "Order,Currency,SKU,Qty,Price,Total Items\n1,USD,a,3,20.00,3\n",
    "60.00",
)
CLEAN["the side of trades between two parties"] = (
    "Trade ID,Currency,Client,Merchant,Side,Amount\nt1,USD,kit,lee,Buy,4.00\n"
    "t2,USD,lee,kit,Sell,5.00\n",
    "9.00",
)


def advice(done, start):
    """The options on the line with that start, split by a real shell, and the figures under it."""
    words, figures = re.search(f"{start}.*?add: (.*)\n(.*)", done.stderr).groups()
    split = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {words}"], encoding="utf-8")
    return split.splitlines(), figures


@pytest.fixture
def load(run, tmp_path):
    def load(text, *flags):
        (tmp_path / "in.csv").write_text(text)
        return run("import", "in.csv", "--data", "d", "--json", *flags)

    return load


@pytest.mark.parametrize("name", CONTRADICTORY)
def test_it_asks_and_each_answer_gives_what_it_shows(name, load, tmp_path):
    export = CONTRADICTORY[name]
    flags = shlex.split(export.flags)
    asked = load(export.text, *flags)
    assert (asked.returncode, asked.stdout) == (1, ""), asked.stderr
    assert f'the column "{export.column}"' in asked.stderr
    assert not (tmp_path / "d").exists()

    unchanged, figures = advice(asked, "If not")
    assert f" {export.mapped} " in figures.partition("settled")[2]
    preview = load(export.text, *flags, *unchanged, "--dry-run")
    assert f'"{export.mapped}"' in preview.stdout.partition('"settled"')[2], preview.stderr

    suggested, figures = advice(asked, "If so")
    assert f"settled {export.settled} " in figures
    assert f" {export.balance} " in figures.partition("balance of")[2] or not export.balance
    assert list(result(load(export.text, *flags, *suggested))["settled"].values()) == [
        export.settled
    ]


@pytest.mark.parametrize("name", CLEAN)
def test_a_clean_file_needs_no_options(name, load):
    text, settled = CLEAN[name]
    assert result(load(text))["settled"] == {"USD": settled}


def test_the_advice_gives_the_balances_that_it_shows(load, run, start_server, tmp_path):
    text = CONTRADICTORY["paypal"].text
    result(load(text, *advice(load(text), "If so")[0]))
    server = start_server(data=tmp_path / "d")
    for party, balance in {"me": "55.00", "kit": "-80.00", "wood": "25.00"}.items():
        (account,) = server.get(f"/v1/accounts/{party}@x.test/balances").expect()["data"]
        assert account["balance"] == balance


def test_a_constant_symbol_is_not_put_on_several_currencies(load):
    text = "Order,Total,Devise\n1,5.00,EUR\n2,7.00,CHF\n"
    asked = load(text, "--set", "symbol=EUR")
    assert "leave out --set symbol" in asked.stderr
    assert result(load(text, *advice(asked, "If so")[0]))["totals"] == {
        "EUR": "5.00",
        "CHF": "7.00",
    }


def test_statuses_that_it_cannot_translate_are_left_to_the_user(load):
    text = "Order,Total (EUR),Statut\n1,5.00,A\n2,7.00,Z\n"
    assert "--status-when cancelled:Statut=VALUE" in load(text).stderr
    assert result(load(text, "--status-when", "cancelled:Statut=Z"))["settled"] == {"EUR": "5.00"}


def test_one_row_at_the_end_of_one_file_is_enough(run, tmp_path):
    header = "Order,Total (EUR),Cancelled\n"
    (tmp_path / "a.csv").write_text(header + "".join(f"a{n},1,no\n" for n in range(5000)))
    (tmp_path / "b.csv").write_text(
        header + "".join(f"b{n},1,no\n" for n in range(5000)) + "c,9,yes"
    )
    words = ["import", "a.csv", "b.csv", "--data", "d", "--json"]
    summary = result(run(*words, *advice(run(*words), "If so")[0]))
    assert (summary["totals"], summary["settled"]) == ({"EUR": "10009"}, {"EUR": "10000"})


def test_a_fixed_reject_is_checked_too(load, tmp_path):
    done = load("Order,Total (EUR),Voided\n1,5.00,no\n2,lost,yes\n", "--rejects", "r.csv")
    assert result(done, 3)["rejected"] == 1
    assert '"Voided"' in load((tmp_path / "r.csv").read_text().replace(",lost,", ",7.00,")).stderr


def test_a_later_export_pays_what_was_unpaid(load):
    text = "Order,Total (EUR),Paid on\n1,5.00,{}\n2,7.00,2025-02-01\n"
    flags = ["--status-when", "pending:Paid on=", "--map", "created_at=", "--update"]
    assert result(load(text.format(""), *flags))["settled"] == {"EUR": "7.00"}
    summary = result(load(text.format("2025-02-03"), *flags))
    assert (summary["updated"], summary["settled"]) == (1, {"EUR": "12.00"})


def test_a_servers_own_lifecycle_says_what_settles(start_server, run, tmp_path):
    (tmp_path / "c.toml").write_text(
        '[lifecycle]\ninitial = "open"\nsettled = ["filled"]\n'
        '[lifecycle.next]\nopen = ["filled"]\nfilled = []\n'
    )
    server = start_server("--config", tmp_path / "c.toml")
    (tmp_path / "in.csv").write_text("Order,Total (EUR),Status\n1,5.00,open\n2,7.00,filled\n")
    done = run("import", "in.csv", "--server", server.url)
    assert re.search(r"Total +12.00 +EUR\n +settled +7.00 +EUR", done.stdout), done.stderr
    assert server.get("/v1/imports").expect()["data"][0]["settled"] == {"EUR": "7.00"}
