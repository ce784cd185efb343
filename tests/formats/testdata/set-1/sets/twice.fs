{
 "partita_set_version": 1,
 "kind": "file_set",
 "columns": [
  {
   "name": "id",
   "type": "int64"
  },
  {
   "name": "flag",
   "type": "bool",
   "nullable": true
  },
  {
   "name": "i8",
   "type": "int8",
   "nullable": true
  },
  {
   "name": "i16",
   "type": "int16",
   "nullable": true
  },
  {
   "name": "i32",
   "type": "int32",
   "nullable": true
  },
  {
   "name": "u8",
   "type": "uint8",
   "nullable": true
  },
  {
   "name": "u16",
   "type": "uint16",
   "nullable": true
  },
  {
   "name": "u32",
   "type": "uint32",
   "nullable": true
  },
  {
   "name": "u64",
   "type": "uint64",
   "nullable": true
  },
  {
   "name": "f32",
   "type": "float32",
   "nullable": true
  },
  {
   "name": "f64",
   "type": "float64",
   "nullable": true
  },
  {
   "name": "money",
   "type": "decimal",
   "precision": 12,
   "scale": 2,
   "nullable": true
  },
  {
   "name": "wide",
   "type": "decimal",
   "precision": 38,
   "scale": 10,
   "nullable": true
  },
  {
   "name": "text",
   "type": "string",
   "nullable": true
  },
  {
   "name": "short",
   "type": "string",
   "length": 4,
   "nullable": true
  },
  {
   "name": "padded",
   "type": "char",
   "length": 3,
   "nullable": true
  },
  {
   "name": "bytes",
   "type": "binary",
   "nullable": true
  },
  {
   "name": "day",
   "type": "date",
   "nullable": true
  },
  {
   "name": "clock",
   "type": "time",
   "nullable": true
  },
  {
   "name": "moment",
   "type": "timestamp",
   "nullable": true
  },
  {
   "name": "zoned",
   "type": "timestamptz",
   "nullable": true
  }
 ],
 "rows": 6,
 "segments": [
  {
   "parts": [
    {
     "name": "LR2W2TFXRXD2-0000.csv",
     "bytes": 536,
     "checksum": "3917862678209541122",
     "rows": 3,
     "start": 100
    }
   ],
   "stripes": {
    "name": "LR2W2TFXRXD2.stripes",
    "bytes": 40,
    "checksum": "14264536393602475141"
   }
  },
  {
   "parts": [
    {
     "name": "CLFYOZGTSWBL-0000.csv",
     "bytes": 536,
     "checksum": "3917862678209541122",
     "rows": 3,
     "start": 100
    }
   ],
   "stripes": {
    "name": "CLFYOZGTSWBL.stripes",
    "bytes": 40,
    "checksum": "14264536393602475141"
   }
  }
 ]
}
