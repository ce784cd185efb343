package odbc

// The numbers here are those of sql.h and sqlext.h.

// Type is the type of a column or a parameter in the database.
type Type int16

// The types that ODBC defines. A driver may have more.
const (
	Char          Type = 1
	Numeric       Type = 2
	Decimal       Type = 3
	Integer       Type = 4
	Smallint      Type = 5
	Float         Type = 6
	Real          Type = 7
	Double        Type = 8
	Varchar       Type = 12
	Date          Type = 91
	Time          Type = 92
	Timestamp     Type = 93
	LongVarchar   Type = -1
	Binary        Type = -2
	Varbinary     Type = -3
	LongVarbinary Type = -4
	Bigint        Type = -5
	Tinyint       Type = -6
	Bit           Type = -7
	WChar         Type = -8
	WVarchar      Type = -9
	WLongVarchar  Type = -10
)

// Db2's own types that are not text to a reader, or not of a known length.
const (
	Blob     Type = -98
	Clob     Type = -99
	DBClob   Type = -350
	DecFloat Type = -360
)

// cType is the form of a value in a buffer.
type cType int16

const (
	cChar   cType = 1
	cDouble cType = 8
	cBinary cType = -2
	cBit    cType = -7
	cWide   cType = -8
	// cSingle is a cDouble that holds a float32. Not every driver handles arrays of those.
	cSingle cType = 7
)

// Attribute is a setting of a connection or a statement.
type Attribute uintptr

// The attributes of a connection that a caller may want.
const (
	AccessMode Attribute = 101
	Autocommit Attribute = 102
	Isolation  Attribute = 108
)

// Values of those attributes.
const (
	ReadOnly      = 1
	ReadCommitted = 2
)

// Info is a question about a driver or its database.
type Info uintptr

// The answers to the first are text, and to the others numbers.
const (
	DBMSName        Info = 17
	IdentifierQuote Info = 29

	IdentifierCase     Info = 28
	MaxColumnName      Info = 30
	MaxTableName       Info = 35
	TransactionCapable Info = 46

	driverLibrary     Info = 76
	getDataExtensions Info = 81
)

// Answers about IdentifierCase and TransactionCapable.
const (
	UpperCase = 1
	LowerCase = 2

	NoTransactions = 0
	AllTransacts   = 2
)

const (
	environmentHandle = 1
	connectionHandle  = 2
	statementHandle   = 3

	attrVersion = 200
	version3    = 3

	attrLoginTimeout    Attribute = 103
	attrParamStatus     Attribute = 20
	attrParamsProcessed Attribute = 21
	attrParamsetSize    Attribute = 22
	attrRowStatus       Attribute = 25
	attrRowsFetched     Attribute = 26
	attrRowArraySize    Attribute = 27

	fieldUnsigned = 8
	fieldTypeName = 14

	getsInBlock = 4
	getsBound   = 8

	nullData = -1

	statusError  = 5 // of a row or of a set of parameters
	statusUnused = 7
)
