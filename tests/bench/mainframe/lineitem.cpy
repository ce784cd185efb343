       01  LINEITEM.
           05  L-ORDERKEY       PIC S9(11) COMP-3.
           05  L-PARTKEY        PIC S9(9) COMP-3.
           05  L-SUPPKEY        PIC S9(9) COMP-3.
           05  L-LINENUMBER     PIC S9(4) COMP.
           05  L-QUANTITY       PIC S9(5)V99 COMP-3.
           05  L-EXTENDEDPRICE  PIC S9(13)V99 COMP-3.
           05  L-DISCOUNT       PIC S9V99 COMP-3.
           05  L-TAX            PIC S9V99 COMP-3.
           05  L-RETURNFLAG     PIC X.
           05  L-LINESTATUS     PIC X.
           05  L-SHIPDATE       PIC 9(8) COMP-3.
           05  L-COMMITDATE     PIC 9(8) COMP-3.
           05  L-RECEIPTDATE    PIC 9(8).
           05  L-SHIPINSTRUCT   PIC X(25).
           05  L-SHIPMODE       PIC X(10).
           05  L-COMMENT        PIC X(44).
