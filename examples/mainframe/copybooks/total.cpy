       01  ACCOUNT-TOTAL.
           05  FILLER      PIC X VALUE 'T'.
           05  ACCOUNT-ID  PIC 9(9).
           05  TOTAL       PIC S9(11)V99 COMP-3.
