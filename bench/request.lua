-- request.sql, for sysbench. It names the schema in each statement, which saves it the change of default schema.
sysbench.cmdline.options = {
  schemas = {"Schemas in the dataset", 30},
  per_request = {"Open a connection for each request", false},
}

local connection
local tenants = {}

function thread_init()
  connection = sysbench.sql.driver():connect()
  for schema = 1, sysbench.opt.schemas do
    tenants[schema] = {}
    for table = 1, 3 do
      tenants[schema][table] = string.format("SELECT c FROM app_%d.t%d WHERE id = 1", schema, table)
    end
  end
end

function event()
  if sysbench.opt.per_request then
    connection:disconnect()
    connection = sysbench.sql.driver():connect()
  end
  connection:query("BEGIN")
  for _, statement in ipairs(tenants[sysbench.rand.uniform(1, #tenants)]) do
    connection:query(statement)
  end
  connection:query("COMMIT")
end
