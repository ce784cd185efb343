{
 "partita_set_version": 1,
 "kind": "lookup_file_set",
 "columns": [
  {
   "name": "currency",
   "type": "string"
  },
  {
   "name": "since",
   "type": "date"
  },
  {
   "name": "rate",
   "type": "decimal",
   "precision": 8,
   "scale": 4
  }
 ],
 "lookup": {
  "keys": [
   "currency"
  ],
  "from": "since"
 },
 "rows": 3,
 "segments": [
  {
   "parts": [
    {
     "name": "YMYX2KXYBRQS-0000.arrow",
     "bytes": 994,
     "checksum": "17539757944627436073",
     "rows": 3,
     "start": 272
    }
   ],
   "stripes": {
    "name": "YMYX2KXYBRQS.stripes",
    "bytes": 40,
    "checksum": "7854917416463885368"
   }
  }
 ],
 "index": {
  "name": "YMYX2KXYBRQS.index",
  "bytes": 200,
  "checksum": "16366118458834357082"
 }
}
