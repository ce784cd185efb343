CREATE MACRO read_events(path) AS TABLE FROM read_csv(path, header = true, auto_detect = false, hive_partitioning = false, columns = {
  id: 'VARCHAR', account: 'VARCHAR', moment: 'TIMESTAMP', amount: 'DECIMAL(38,6)', rate: 'DOUBLE', city: 'VARCHAR', note: 'VARCHAR'});
CREATE VIEW events AS FROM read_events('data/.untidy/events.csv');
CREATE VIEW accounts AS FROM read_csv('data/.untidy/accounts.csv', header = true, auto_detect = false, columns = {
  account: 'VARCHAR', holder: 'VARCHAR', opened: 'TIMESTAMP'});
CREATE VIEW wide AS FROM read_csv('data/.untidy/wide.csv', header = true, auto_detect = false, columns = {WIDE_TYPES});
