       01  TILL-SALE.
           05  SALE-ID        PIC 9(6).
           05  CUSTOMER-CODE  PIC X(6).
           05  AMOUNT         PIC S9(7)V99 COMP-3.
