SELECT party, symbol, balance, held, balance - held FROM balances ORDER BY party, symbol;
