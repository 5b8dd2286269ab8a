-- A gradebook as release 0.1.0 (schema 0002) wrote it, for the course in course.yml.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE assignments (
	name TEXT NOT NULL,
	revision BIGINT NOT NULL,
	PRIMARY KEY (name)
);
INSERT INTO "assignments" VALUES('stats',884396017699720716);
INSERT INTO "assignments" VALUES('essay',710779962352406627);
CREATE TABLE attempts (
	id INTEGER NOT NULL,
	assignment TEXT NOT NULL,
	student TEXT NOT NULL,
	digest TEXT NOT NULL,
	problem TEXT NOT NULL,
	submitted_at DOUBLE,
	received_at DOUBLE NOT NULL,
	members TEXT NOT NULL,
	origin TEXT NOT NULL,
	queued_for DOUBLE,
	PRIMARY KEY (id),
	FOREIGN KEY(digest) REFERENCES files (digest)
);
INSERT INTO "attempts" VALUES(1,'stats','37','5ba7489b92188230fda0f429d294906f3a08f677cfa2fd8dabb1df3000a2477a','',1583323620.0,1.798915678216252327e+09,'[]','{"prefix":"Blue_1_assignsubmission_file_/","lms":"moodle","name 1":"Blue","group":"1","ids 37":"mira@example.edu"}',NULL);
INSERT INTO "attempts" VALUES(2,'stats','38','d178e4cacfdf7fd28845b62474cb255e5452ae1764d032cd6e9d129310532bed','',1583323620.0,1.798915678216252327e+09,'["39"]','{"prefix":"Red_2_assignsubmission_file_/","lms":"moodle","name 2":"Red","group":"2","ids 38":"ann@example.edu","ids 39":"bo@example.edu"}',NULL);
INSERT INTO "attempts" VALUES(3,'essay','102','7a5d45c54103b2dc2385e294d62ba987fe4a1c1450722f8623d2b776d8d13eb1','',NULL,1.7989156833616607189e+09,'[]','{"prefix":"leeann_LATE_102_902_","late":"yes","lms":"canvas","name 102":"leeann","ids 102":"s2\tann@example.edu"}',NULL);
INSERT INTO "attempts" VALUES(4,'essay','101','164aea40b3fc10ef4e87e14b8cf115e3b5177e0ad84fce281b0d94bf47b0b67a','',NULL,1.7989156833616607189e+09,'[]','{"prefix":"okaformira_101_901_","late":"no","lms":"canvas","name 101":"okaformira","ids 101":"s1\tmira@example.edu"}',NULL);
INSERT INTO "attempts" VALUES(5,'stats','lti-1-1','d178e4cacfdf7fd28845b62474cb255e5452ae1764d032cd6e9d129310532bed','',1.79891569729029297828e+09,1.79891569732881188392e+09,'[]','{}',NULL);
CREATE TABLE files (
	digest TEXT NOT NULL,
	data BLOB NOT NULL,
	PRIMARY KEY (digest)
);
INSERT INTO "files" VALUES('5ba7489b92188230fda0f429d294906f3a08f677cfa2fd8dabb1df3000a2477a',X'81C40873746174732E7079C428646566206D65616E2878293A0A2020202072657475726E2073756D287829202F206C656E2878290A');
INSERT INTO "files" VALUES('d178e4cacfdf7fd28845b62474cb255e5452ae1764d032cd6e9d129310532bed',X'81C40873746174732E7079C452646566206D65616E2878293A0A2020202072657475726E2073756D287829202F206C656E2878290A646566207370726561642878293A0A2020202072657475726E206D6178287829202D206D696E2878290A');
INSERT INTO "files" VALUES('164aea40b3fc10ef4e87e14b8cf115e3b5177e0ad84fce281b0d94bf47b0b67a',X'81C40865737361792E7079C439646566206D65616E2878293A0A2020202072657475726E2073756D287829202F206C656E2878290A776879203D202749742073756D732E270A');
INSERT INTO "files" VALUES('7a5d45c54103b2dc2385e294d62ba987fe4a1c1450722f8623d2b776d8d13eb1',X'81C40865737361792E7079C43B646566206D65616E2878293A0A2020202072657475726E2073756D287829202F206C656E2878290A776879203D20274974206973206661722E270A');
CREATE TABLE lti_classes (
	id INTEGER NOT NULL,
	issuer TEXT NOT NULL,
	client_id TEXT NOT NULL,
	deployment TEXT NOT NULL,
	context TEXT NOT NULL,
	title TEXT NOT NULL,
	PRIMARY KEY (id),
	CONSTRAINT one_class UNIQUE (issuer, client_id, deployment, context)
);
INSERT INTO "lti_classes" VALUES(1,'https://canvas.instructure.com','tool-1','d1','c1','Machine Learning C1');
CREATE TABLE lti_links (
	id INTEGER NOT NULL,
	assignment TEXT NOT NULL,
	person_id INTEGER NOT NULL,
	line_item TEXT NOT NULL,
	sent TEXT,
	stamp DOUBLE,
	due_at DOUBLE,
	failures INTEGER,
	error TEXT,
	PRIMARY KEY (id),
	CONSTRAINT one_link UNIQUE (assignment, person_id, line_item),
	FOREIGN KEY(person_id) REFERENCES lti_people (id)
);
INSERT INTO "lti_links" VALUES(1,'stats',1,'http://127.0.0.1:38339/items/c1.stats','{"given":10.0,"maximum":10.0,"attempt":5,"submitted_at":1798915697.290293}',1.79891569915983247753e+09,NULL,NULL,NULL);
CREATE TABLE lti_people (
	id INTEGER NOT NULL,
	class_id INTEGER NOT NULL,
	subject TEXT NOT NULL,
	name TEXT NOT NULL,
	staff BOOLEAN NOT NULL,
	PRIMARY KEY (id),
	CONSTRAINT one_person UNIQUE (class_id, subject),
	FOREIGN KEY(class_id) REFERENCES lti_classes (id)
);
INSERT INTO "lti_people" VALUES(1,1,'ada','Ada',0);
INSERT INTO "lti_people" VALUES(2,1,'teacher','Teacher',1);
CREATE TABLE marks (
	id INTEGER NOT NULL,
	assignment TEXT NOT NULL,
	student TEXT NOT NULL,
	kind TEXT NOT NULL,
	question TEXT NOT NULL,
	score DOUBLE,
	until TEXT NOT NULL,
	comment TEXT NOT NULL,
	digest TEXT NOT NULL,
	answer TEXT NOT NULL,
	made_by TEXT NOT NULL,
	made_at DOUBLE NOT NULL,
	PRIMARY KEY (id)
);
INSERT INTO "marks" VALUES(1,'stats','39','override','',8.0,'','Did less','d178e4cacfdf7fd28845b62474cb255e5452ae1764d032cd6e9d129310532bed','','ta',1.79891568741828012465e+09);
INSERT INTO "marks" VALUES(2,'essay','101','mark','why',3.0,'','Say why.','164aea40b3fc10ef4e87e14b8cf115e3b5177e0ad84fce281b0d94bf47b0b67a','It sums.','ta',1.79891568930669927591e+09);
INSERT INTO "marks" VALUES(3,'essay','102','mark','why',4.0,'','','7a5d45c54103b2dc2385e294d62ba987fe4a1c1450722f8623d2b776d8d13eb1','It is far.','ta',1.79891569102026271822e+09);
INSERT INTO "marks" VALUES(4,'essay','102','extension','',NULL,'2 days','Ill','','','ta',1.798915692422132492e+09);
CREATE TABLE members (
	student TEXT NOT NULL,
	attempt_id INTEGER NOT NULL,
	PRIMARY KEY (student, attempt_id),
	FOREIGN KEY(attempt_id) REFERENCES attempts (id)
);
INSERT INTO "members" VALUES('39',2);
CREATE TABLE results (
	id INTEGER NOT NULL,
	attempt_id INTEGER NOT NULL,
	version TEXT NOT NULL,
	sandboxed BOOLEAN NOT NULL,
	status TEXT NOT NULL,
	graded_at DOUBLE NOT NULL,
	data BLOB NOT NULL,
	PRIMARY KEY (id),
	FOREIGN KEY(attempt_id) REFERENCES attempts (id)
);
INSERT INTO "results" VALUES(1,1,'888cf22feee1a80d',1,'graded',1.79891567900380420683e+09,CAST('{"student":"37","status":"graded","score":6.0,"max_score":10.0,"questions":[{"name":"mean","score":6.0,"max_score":6.0,"diagnosis":null,"checks":[{"id":"test_public.py::test_mean","title":"The mean of a sample.","verdict":"passed","public":true,"weight":1.0},{"id":"test_stats.py::test_mean","title":"The mean of a sample.","verdict":"passed","weight":1.0}],"title":"","marked_by_staff":false,"answer":"","comment":"","follow_through":"","caused_by":[],"code":"","mistake":"","behaviour":""},{"name":"spread","score":0.0,"max_score":4.0,"diagnosis":null,"checks":[{"id":"test_stats.py::test_spread","title":"The spread of a sample.","verdict":"not_written","weight":1.0,"detail":"spread is not defined."}],"title":"","marked_by_staff":false,"answer":"","comment":"","follow_through":"","caused_by":[],"code":"","mistake":"","behaviour":""}],"reason":"","file":"stats.py","notes":[],"flags":[],"isolation":"landlock","shared_process":false}' AS BLOB));
INSERT INTO "results" VALUES(2,2,'888cf22feee1a80d',1,'graded',1.79891567908547663694e+09,CAST('{"student":"38","status":"graded","score":10.0,"max_score":10.0,"questions":[{"name":"mean","score":6.0,"max_score":6.0,"diagnosis":null,"checks":[{"id":"test_public.py::test_mean","title":"The mean of a sample.","verdict":"passed","public":true,"weight":1.0},{"id":"test_stats.py::test_mean","title":"The mean of a sample.","verdict":"passed","weight":1.0}],"title":"","marked_by_staff":false,"answer":"","comment":"","follow_through":"","caused_by":[],"code":"","mistake":"","behaviour":""},{"name":"spread","score":4.0,"max_score":4.0,"diagnosis":null,"checks":[{"id":"test_stats.py::test_spread","title":"The spread of a sample.","verdict":"passed","weight":1.0}],"title":"","marked_by_staff":false,"answer":"","comment":"","follow_through":"","caused_by":[],"code":"","mistake":"","behaviour":""}],"reason":"","file":"stats.py","notes":[],"flags":[],"isolation":"landlock","shared_process":false}' AS BLOB));
INSERT INTO "results" VALUES(3,4,'572fe3cc6d5bfde1',1,'graded',1.79891568442401862141e+09,CAST('{"student":"101","status":"graded","score":6.0,"max_score":10.0,"questions":[{"name":"mean","score":6.0,"max_score":6.0,"diagnosis":null,"checks":[{"id":"test_essay.py::test_mean","title":"The mean of a sample.","verdict":"passed","weight":1.0}],"title":"","marked_by_staff":false,"answer":"","comment":"","follow_through":"","caused_by":[],"code":"","mistake":"","behaviour":""},{"name":"why","score":null,"max_score":4.0,"diagnosis":null,"checks":[],"title":"","marked_by_staff":true,"answer":"It sums.","comment":"","follow_through":"","caused_by":[],"code":"","mistake":"","behaviour":""}],"reason":"","file":"essay.py","notes":[],"flags":[],"isolation":"landlock","shared_process":false}' AS BLOB));
INSERT INTO "results" VALUES(4,3,'572fe3cc6d5bfde1',1,'graded',1.79891568453987121586e+09,CAST('{"student":"102","status":"graded","score":6.0,"max_score":10.0,"questions":[{"name":"mean","score":6.0,"max_score":6.0,"diagnosis":null,"checks":[{"id":"test_essay.py::test_mean","title":"The mean of a sample.","verdict":"passed","weight":1.0}],"title":"","marked_by_staff":false,"answer":"","comment":"","follow_through":"","caused_by":[],"code":"","mistake":"","behaviour":""},{"name":"why","score":null,"max_score":4.0,"diagnosis":null,"checks":[],"title":"","marked_by_staff":true,"answer":"It is far.","comment":"","follow_through":"","caused_by":[],"code":"","mistake":"","behaviour":""}],"reason":"","file":"essay.py","notes":[],"flags":[],"isolation":"landlock","shared_process":false}' AS BLOB));
INSERT INTO "results" VALUES(5,5,'888cf22feee1a80d',1,'graded',1.79891569881847405432e+09,CAST('{"student":"lti-1-1","status":"graded","score":10.0,"max_score":10.0,"questions":[{"name":"mean","score":6.0,"max_score":6.0,"diagnosis":null,"checks":[{"id":"test_public.py::test_mean","title":"The mean of a sample.","verdict":"passed","public":true,"weight":1.0},{"id":"test_stats.py::test_mean","title":"The mean of a sample.","verdict":"passed","weight":1.0}],"title":"","marked_by_staff":false,"answer":"","comment":"","follow_through":"","caused_by":[],"code":"","mistake":"","behaviour":""},{"name":"spread","score":4.0,"max_score":4.0,"diagnosis":null,"checks":[{"id":"test_stats.py::test_spread","title":"The spread of a sample.","verdict":"passed","weight":1.0}],"title":"","marked_by_staff":false,"answer":"","comment":"","follow_through":"","caused_by":[],"code":"","mistake":"","behaviour":""}],"reason":"","file":"stats.py","notes":[],"flags":[],"isolation":"landlock","shared_process":false}' AS BLOB));
CREATE TABLE students (
	assignment TEXT NOT NULL,
	student TEXT NOT NULL,
	name TEXT NOT NULL,
	PRIMARY KEY (assignment, student)
);
INSERT INTO "students" VALUES('stats','39','Bo Ek');
INSERT INTO "students" VALUES('stats','37','Mira Okafor');
INSERT INTO "students" VALUES('stats','38','Ann Lee');
INSERT INTO "students" VALUES('stats','40','Cy Dahl');
INSERT INTO "students" VALUES('essay','102','Lee, Ann');
INSERT INTO "students" VALUES('essay','101','Okafor, Mira');
INSERT INTO "students" VALUES('essay','103','Ek, Bo');
INSERT INTO "students" VALUES('stats','lti-1-1','Ada');
CREATE TABLE web_tickets (
	digest TEXT NOT NULL,
	person_id INTEGER,
	expires_at DOUBLE NOT NULL,
	PRIMARY KEY (digest),
	FOREIGN KEY(person_id) REFERENCES lti_people (id)
);
INSERT INTO "web_tickets" VALUES('b7655abdbdd41be7abfafaec0c6e5a487abe59d144e9d22499bb7569661275f9',NULL,1.79891929564903116228e+09);
INSERT INTO "web_tickets" VALUES('42516309bdf483f56e101c2a1015984ac5f71a308da0fea075541c8cd26c089a',NULL,1.79891641605404472353e+09);
INSERT INTO "web_tickets" VALUES('c88f6c207d6c87f644346a4c53a8582711b147e86d8bd431afeb7158d45d91fa',1,1.79895889614057707785e+09);
INSERT INTO "web_tickets" VALUES('42ed3d2033b30a12ea44104a6716c775175db1b8f82ea4c57a95e1a48b753618',NULL,1.79891641681932759285e+09);
INSERT INTO "web_tickets" VALUES('8989f9112d22a5da2dc8fc2dcf05108b6d514059c1e522eae6a6e25d42c4f2ff',2,1.79895889688969349857e+09);
CREATE INDEX marks_by_student ON marks (assignment, student);
CREATE INDEX attempts_by_student ON attempts (assignment, student);
CREATE INDEX attempts_in_queue ON attempts (queued_for);
CREATE INDEX results_by_attempt ON results (attempt_id, id);
CREATE INDEX links_due ON lti_links (due_at);
CREATE INDEX tickets_by_expiry ON web_tickets (expires_at);
COMMIT;
