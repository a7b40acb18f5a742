SELECT /*+ SET_VAR(group_concat_max_len=1000000000) */
CONCAT('CREATE TABLE `', REPLACE(tenant, '`', '``'), '`.dictstorm_pin (',
GROUP_CONCAT(DISTINCT CONCAT('k', CRC32(type), ' ', type)), ',',
GROUP_CONCAT(CONCAT('FOREIGN KEY (k', CRC32(type), ') REFERENCES `', REPLACE(parent, '`', '``'), '` (`', REPLACE(id, '`', '``'), '`)')), ');')
FROM (SELECT table_schema AS tenant, table_name AS parent, MIN(column_name) AS id,
MIN(CONCAT_WS(' COLLATE ', CAST(column_type AS CHAR(1000)), collation_name)) AS type
FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
WHERE table_schema LIKE 'TENANTS' AND column_key = 'PRI' AND engine = 'InnoDB'
AND (table_schema, table_name) NOT IN
(SELECT table_schema, table_name FROM information_schema.partitions WHERE partition_name IS NOT NULL)
GROUP BY table_schema, table_name HAVING COUNT(*) = 1 AND MIN(data_type) NOT REGEXP 'text|blob') AS parents
GROUP BY tenant;
