000100* ONE DAY'S STATEMENTS: A HEADER, THE ACCOUNTS, AND A TRAILER.    STMT0001
000200 01  STATEMENT-HEADER.                                            STMT0002
000300     05  RECORD-TYPE         PIC X.                               STMT0003
000400         88  IS-HEADER       VALUE 'H'.                           STMT0004
000500     05  BUSINESS-DAY        PIC 9(8).                            STMT0005
000600 01  ACCOUNT.                                                     STMT0006
000700     05  RECORD-TYPE         PIC X.                               STMT0007
000800     05  ACCOUNT-ID          PIC 9(9) COMP.                       STMT0008
000900     05  PRODUCT             PIC X(12).                           STMT0009
001000     05  POSTING-COUNT       PIC 99.                              STMT0010
001100     05  POSTING OCCURS 0 TO 20 DEPENDING ON POSTING-COUNT.       STMT0011
001200         10  AMOUNT          PIC S9(7)V99 COMP-3.                 STMT0012
001300     05  CREDIT-LIMIT        PIC S9(7) COMP-3.                    STMT0013
