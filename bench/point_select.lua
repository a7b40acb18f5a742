-- dictstorm's default read, for sysbench. The statements are built once, so that an event is a pick and a query.
sysbench.cmdline.options = {
  schemas = {"Schemas in the dataset", 1},
  tables = {"Tables in each schema", 100},
}

local connection
local statements = {}

function thread_init()
  connection = sysbench.sql.driver():connect()
  for schema = 1, sysbench.opt.schemas do
    for table = 1, sysbench.opt.tables do
      statements[#statements + 1] = string.format("SELECT c FROM storm_%d.t%d WHERE id=1", schema, table)
    end
  end
end

function event()
  connection:query(statements[sysbench.rand.uniform(1, #statements)])
end
