UPDATE partita_ledger SET format = 2
