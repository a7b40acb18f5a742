-- An install script with the things that real ones have.
DROP DATABASE IF EXISTS shop;
CREATE DATABASE shop DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
use shop
SET GLOBAL max_connections = 5;
FLUSH TABLES;
SET @OLD_CHECKS = @@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS = 0;

create table `shop`.`order` (
  id bigint unsigned not null auto_increment primary key,
  customer_id int not null, # comes later
  foreign key (customer_id) references shop.Customer (id)
) engine = innodb tablespace shop_space;

CREATE TABLE IF NOT EXISTS customer (
  id INT NOT NULL UNIQUE,
  name VARCHAR(40) NOT NULL DEFAULT 'é; -- ''',
  born DATE NOT NULL DEFAULT '0000-00-00',
  kind ENUM('new', 'old') NOT NULL,
  balance DECIMAL(6, 2),
  notes JSON,
  initial CHAR(1) AS (LEFT(name, 1))
);
ALTER TABLE CUSTOMER ADD PRIMARY KEY (id);
CREATE INDEX by_name ON shop.customer (name);
CREATE TABLE visit (at DATETIME, page TEXT) /*!50100 PARTITION BY KEY (at) PARTITIONS 2 */;
CREATE TABLE `odd ``name` (code CHAR(12) NOT NULL, UNIQUE KEY (code)) ENGINE=MyISAM;
CREATE TABLE place (id INT PRIMARY KEY, at POINT NOT NULL);
INSERT INTO customer (id, kind) VALUES (1, 'new');
TRUNCATE shop.customer;

CREATE ALGORITHM=MERGE DEFINER=`gone`@`%` SQL SECURITY DEFINER VIEW names AS SELECT c.name FROM shop.customer c;

DELIMITER $$
CREATE DEFINER=gone@localhost TRIGGER shop.audited AFTER INSERT ON shop.`order` FOR EACH ROW
BEGIN
  INSERT INTO audit.log VALUES (NEW.id);
END$$
CREATE FUNCTION customers() RETURNS INT READS SQL DATA
BEGIN
  RETURN (SELECT COUNT(*) FROM shop.customer);
END$$
DELIMITER ;
SET FOREIGN_KEY_CHECKS = @OLD_CHECKS;
