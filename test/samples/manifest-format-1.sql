-- A manifest as format 1 stores it, of a dataset that is claimed and not yet created.
CREATE DATABASE stored_manifest COLLATE ascii_bin; USE stored_manifest;
CREATE TABLE `dictstorm_manifest` (
  `id` tinyint NOT NULL,
  `format` int NOT NULL,
  `token` varchar(32) COLLATE ascii_bin NOT NULL,
  `shape` longblob NOT NULL,
  `progress` longblob NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=ascii COLLATE=ascii_bin COMMENT='What dictstorm made. dictstorm drop needs this table.'
;
INSERT INTO `dictstorm_manifest` VALUES (1,1,'9958ce342c76b37f',_binary '{\"name\":\"stored\",\"schemas\":1,\"tables\":3,\"layout\":\"general\",\"schemas_per_tablespace\":1,\"rows\":0,\"fill_tables_with_triggers\":false,\"blueprint\":{\"repeated\":true,\"source\":\"sysbench\'s table\",\"fingerprint\":\"a73452f0546e1294\",\"schema_options\":\"\",\"steps\":[{\"sql\":\"CREATE TABLE IF NOT EXISTS \\u0001.\\u0002 (id INT NOT NULL AUTO_INCREMENT, k INT NOT NULL DEFAULT 0, c CHAR(120) NOT NULL DEFAULT \'\', pad CHAR(60) NOT NULL DEFAULT \'\', PRIMARY KEY (id), KEY k (k) ) TABLESPACE \\u0003\",\"session\":\"SET NAMES utf8mb4, sql_mode=\'NO_ENGINE_SUBSTITUTION\', foreign_key_checks=1, default_storage_engine=InnoDB, time_zone=DEFAULT\",\"line\":1}],\"tables\":[{\"name\":\"\",\"select_list\":\"c\",\"columns\":[{\"name\":\"id\",\"type\":\"number\",\"size\":2147483647,\"in_key\":true,\"auto_increment\":true},{\"name\":\"k\",\"type\":\"number\",\"size\":2147483647,\"in_key\":false,\"auto_increment\":false},{\"name\":\"c\",\"type\":\"text\",\"size\":120,\"in_key\":false,\"auto_increment\":false},{\"name\":\"pad\",\"type\":\"text\",\"size\":60,\"in_key\":false,\"auto_increment\":false}],\"fillable\":true,\"has_triggers\":false,\"fallback\":\"\",\"innodb\":true,\"column_count\":4,\"indexes\":2,\"partitions\":1,\"fulltext_indexes\":0}],\"others\":[],\"has_foreign_keys\":false,\"columns_known\":true}}',_binary '{\"claimed\":3,\"created\":0,\"proven\":true,\"dropping\":false,\"tables\":{\"done\":0,\"kept\":[]},\"schemas\":{\"done\":0,\"kept\":[]},\"tablespaces\":{\"done\":0,\"kept\":[]}}');
