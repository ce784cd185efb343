CREATE TABLE partita_inputs (
    run bigint NOT NULL,
    path text NOT NULL,
    source text NOT NULL,
    record text NOT NULL
);
CREATE TABLE partita_keys (
    environment text NOT NULL,
    name text NOT NULL,
    highest text NOT NULL
);
CREATE TABLE partita_ledger (
    format bigint NOT NULL,
    last_run bigint NOT NULL
);
CREATE TABLE partita_log (
    run bigint NOT NULL,
    line bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE partita_outbox (
    run bigint NOT NULL,
    id text NOT NULL,
    record text NOT NULL
);
CREATE TABLE partita_proven (
    environment text NOT NULL,
    name text NOT NULL,
    logic text NOT NULL
);
CREATE TABLE partita_runs (
    run bigint NOT NULL,
    environment text NOT NULL,
    name text NOT NULL,
    claim text NOT NULL,
    status text NOT NULL,
    holder text NOT NULL,
    stop_asked bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE partita_saved (
    copy text NOT NULL,
    part bigint NOT NULL,
    run bigint NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE partita_steps (
    run bigint NOT NULL,
    path text NOT NULL,
    state text NOT NULL,
    record text NOT NULL
);
INSERT INTO partita_inputs VALUES (1, '', 'source.names', '{"path":"","source":"source.names","taken":"2027-01-03T02:05:48.829878599Z","pattern":"2026-03-01.csv","files":[{"name":"2026-03-01.csv","size":13,"sha256":"cba772c77910e3b0d12c1986a8283ffaf144eed9af3e9fbb743dd6bcc614c92a","copy":"OUW3GYWKOX3VUGU4ZNQVRXHEZY"}],"saved":true}');
INSERT INTO partita_inputs VALUES (3, '', 'source.names', '{"path":"","source":"source.names","taken":"2027-01-03T02:05:48.973398922Z","pattern":"2026-03-02.csv","files":[{"name":"2026-03-02.csv","size":8,"sha256":"5fc4e80bc4b3ce2a6e4a7df8cb167f1be1c2b5b7ab1cae337aed7a8e5878a147","copy":"RAY5P6W5O37OMFB6P7GKBBSZRW"}],"saved":true}');
INSERT INTO partita_keys VALUES ('dev', 'names', '2');
INSERT INTO partita_ledger VALUES (2, 3);
INSERT INTO partita_log VALUES (2, 1, '{"line":1,"at":"2027-01-03T02:05:48.890448872Z","step":"first","text":"started: command sh -c \"echo ran \u003e\u003e first.out; echo 41\""}');
INSERT INTO partita_log VALUES (2, 2, '{"line":2,"at":"2027-01-03T02:05:48.896186716Z","step":"first","text":"| 41"}');
INSERT INTO partita_log VALUES (2, 3, '{"line":3,"at":"2027-01-03T02:05:48.901677546Z","step":"first","text":"ok, in 0.01 s"}');
INSERT INTO partita_log VALUES (2, 4, '{"line":4,"at":"2027-01-03T02:05:48.901850274Z","step":"second","text":"started: command sh -c \"test -e mended \u0026\u0026 echo $0 \u003e second.out\" 41"}');
INSERT INTO partita_log VALUES (2, 5, '{"line":5,"at":"2027-01-03T02:05:48.935204055Z","step":"second","text":"failed: sh ended with exit status 1"}');
INSERT INTO partita_outbox VALUES (2, '9a2b1b6d33f26b68a95375c2e5b32dd0', '{"id":"9a2b1b6d33f26b68a95375c2e5b32dd0","path":"first","kind":"command","tries":1,"started":"2027-01-03T02:05:48.890454801Z","delivered":true}');
INSERT INTO partita_outbox VALUES (2, '30c404eae3ae4d1bce207014dee06bf7', '{"id":"30c404eae3ae4d1bce207014dee06bf7","path":"second","kind":"command","tries":1,"started":"2027-01-03T02:05:48.901853078Z","delivered":false}');
INSERT INTO partita_proven VALUES ('dev', 'job.load', 'f76f179de28d1a92ceaf8c09b8d21fa9b7499170c15c15fef3234bea800e3013');
INSERT INTO partita_runs VALUES (3, 'dev', 'job.load', 'job.load [2026-03-02]', 'failed', '', 0, '{"run":3,"id":"OTM53KRDWSAJIZSTBPLE2FDVXE","name":"job.load","batch":"2026-03-02","environment":"dev","status":"failed","message":"cannot publish keyed-2026-03-02.out: the disk has gone\nthe commit is not finished; apply again to finish it, and each target will keep its guarantee","attempts":1,"started":"2027-01-03T02:05:48.9616513Z","ended":"2027-01-03T02:05:49.003221439Z","by":"root@etl.example.com, process 14615","parameters":[{"name":"day","value":"2026-03-02"}],"definition":"7aa1dc1daed5b2995954b6dc61104107","release":"sha256:72d587bd94c25546c272e808ac4adc9387a76d66c169143ea9edca74490a4b3c"}');
INSERT INTO partita_runs VALUES (1, 'dev', 'job.load', 'job.load [2026-03-01]', 'succeeded', '', 0, '{"run":1,"id":"EAEEQ6O75ETLA2N2BADIMOAWOD","name":"job.load","batch":"2026-03-01","environment":"dev","status":"succeeded","attempts":1,"started":"2027-01-03T02:05:48.82556584Z","ended":"2027-01-03T02:05:48.855046938Z","by":"root@etl.example.com, process 14615","parameters":[{"name":"day","value":"2026-03-01"}],"definition":"7aa1dc1daed5b2995954b6dc61104107","release":"sha256:72d587bd94c25546c272e808ac4adc9387a76d66c169143ea9edca74490a4b3c"}');
INSERT INTO partita_runs VALUES (2, 'dev', 'sequence.nightly', 'sequence.nightly', 'failed', '', 0, '{"run":2,"id":"DHMIRCXMGTWM4XGJXLD6JJMUH7","name":"sequence.nightly","environment":"dev","status":"failed","message":"step second failed: sh ended with exit status 1","attempts":1,"started":"2027-01-03T02:05:48.881255087Z","ended":"2027-01-03T02:05:48.935755607Z","by":"root@etl.example.com, process 14615","parameters":[],"definition":"9e7b3d441bff53bbac12268cf42b6c88","release":"sha256:f26242a948511f7ffc1d1d9ea2e3eed721f2bc556aeb5b85edc5fabfccc11d39"}');
INSERT INTO partita_saved VALUES ('OUW3GYWKOX3VUGU4ZNQVRXHEZY', 0, 1, '\x0d306e616d650a6164610a626f620a');
INSERT INTO partita_saved VALUES ('RAY5P6W5O37OMFB6P7GKBBSZRW', 0, 3, '\x081c6e616d650a63790a');
INSERT INTO partita_steps VALUES (1, '', 'done', '{"run":1,"path":"","kind":"job","state":"done","started":"2027-01-03T02:05:48.828972649Z","ended":"2027-01-03T02:05:48.853168628Z","outcome":{"status":"ok","code":0,"written":2,"rejected":0,"rows":{"source.names":2,"stage.keyed":2,"target.keyed":2}},"job":{"name":"job.load","parameters":[{"name":"day","value":"2026-03-01"}]},"wrote":[{"target":"target.keyed","file":"keyed-2026-03-01.out","rows":2}],"intent":{"id":"2RP5MFDUSPCQWIUOLBFEKHROBV","files":[{"name":"keyed-2026-03-01.out","path":"keyed-2026-03-01.out","hidden":".keyed-2026-03-01.out.partita-FWZMTKLP","replaces":true,"was":{"exists":false,"size":0,"modified":0},"is":{"exists":true,"size":21,"modified":1798941948833218134}}],"keys":{"names":"2"}}}');
INSERT INTO partita_steps VALUES (2, 'first', 'done', '{"run":2,"path":"first","kind":"command","state":"done","started":"2027-01-03T02:05:48.890454801Z","ended":"2027-01-03T02:05:48.896229049Z","definition":"e445421ea6f240915b4ec383e98e0b5d","outcome":{"status":"ok","code":0,"output":"41","written":0,"rejected":0}}');
INSERT INTO partita_steps VALUES (2, 'second', 'failed', '{"run":2,"path":"second","kind":"command","state":"failed","started":"2027-01-03T02:05:48.901809683Z","ended":"2027-01-03T02:05:48.935203554Z","definition":"c1d99d74d17324a61e7ed74b78499e8a","outcome":{"status":"failed","code":1,"message":"sh ended with exit status 1","written":0,"rejected":0}}');
INSERT INTO partita_steps VALUES (3, '', 'decided', '{"run":3,"path":"","kind":"job","state":"decided","started":"2027-01-03T02:05:48.962262311Z","outcome":{"status":"ok","code":0,"written":1,"rejected":0,"rows":{"source.names":1,"stage.keyed":1,"target.keyed":1}},"job":{"name":"job.load","parameters":[{"name":"day","value":"2026-03-02"}],"keys":{"names":"2"}},"wrote":[{"target":"target.keyed","file":"keyed-2026-03-02.out","rows":1}],"intent":{"id":"W4OA2OL4MVIA3ISNJ7ZFQWLY4P","files":[{"name":"keyed-2026-03-02.out","path":"keyed-2026-03-02.out","hidden":".keyed-2026-03-02.out.partita-7CIV3LND","replaces":true,"was":{"exists":false,"size":0,"modified":0},"is":{"exists":true,"size":14,"modified":1798941948989218140}}],"keys":{"names":"3"}}}');
ALTER TABLE ONLY partita_inputs
    ADD CONSTRAINT partita_inputs_pkey PRIMARY KEY (run, path, source);
ALTER TABLE ONLY partita_keys
    ADD CONSTRAINT partita_keys_pkey PRIMARY KEY (environment, name);
ALTER TABLE ONLY partita_log
    ADD CONSTRAINT partita_log_pkey PRIMARY KEY (run, line);
ALTER TABLE ONLY partita_outbox
    ADD CONSTRAINT partita_outbox_pkey PRIMARY KEY (run, id);
ALTER TABLE ONLY partita_proven
    ADD CONSTRAINT partita_proven_pkey PRIMARY KEY (environment, name, logic);
ALTER TABLE ONLY partita_runs
    ADD CONSTRAINT partita_runs_pkey PRIMARY KEY (run);
ALTER TABLE ONLY partita_saved
    ADD CONSTRAINT partita_saved_pkey PRIMARY KEY (copy, part);
ALTER TABLE ONLY partita_steps
    ADD CONSTRAINT partita_steps_pkey PRIMARY KEY (run, path);
CREATE INDEX partita_runs_by_claim ON partita_runs USING btree (claim, status);
CREATE INDEX partita_steps_pending ON partita_steps USING btree (run) WHERE (state = ANY (ARRAY['prepared'::text, 'decided'::text]));
