-- The Redis store's atomic operations, format 1. ARGV[1] names one, and the rest are its arguments.
--
--   run:ID      hash: record, plan, status, ref, seq, epoch, serial, events, ended, key, fingerprint
--   events:ID   stream, whose ids are the events' numbers
--   logs:ID, grants:ID   hashes        mail:ID   list
--   queue       unclaimed runs, by seq           leases    claimed runs, by when the lease runs out
--   cancels     reasons by run id                keys      run ids by idempotency key
--   ended       ended runs, by time              ids       all runs, by name
--   by:INDEX    runs by seq: all, status:STATUS and scenario:PACK[/SCENARIO[@VERSION]]

local function k(name) return 'moot:' .. name end
local function run(id) return k('run:' .. id) end
local function wake(name) redis.call('PUBLISH', k('wake'), name) end

local function now()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function indexes(ref, status)
  return {
    k('by:all'), k('by:status:' .. status), k('by:scenario:' .. ref),
    k('by:scenario:' .. string.match(ref, '^[^/]*')), k('by:scenario:' .. string.match(ref, '^(.*)@')),
  }
end

local function append(id, event)
  local number = redis.call('HINCRBY', run(id), 'events', 1)
  redis.call('XADD', k('events:' .. id), number .. '-0', 'event', event)
  wake(id)
end

-- A new epoch makes any earlier holder's writes void. It goes by the clock, in case Redis has lost its last writes.
local function take(id, lease)
  redis.call('ZREM', k('queue'), id)
  redis.call('ZADD', k('leases'), now() + lease, id)
  redis.call('HSET', run(id), 'serial', 0)
  local epoch = math.max(now(), redis.call('HGET', run(id), 'epoch') + 1)
  redis.call('HSET', run(id), 'epoch', epoch)
  local found = redis.call('HMGET', run(id), 'record', 'plan')
  return {found[1], found[2], redis.call('HGET', k('cancels'), id) or '', epoch}
end

local function take_all(ids, lease)
  local claims = {}
  for _, id in ipairs(ids) do table.insert(claims, take(id, lease)) end
  return claims
end

local function standing(id, epoch)
  local current = redis.call('HGET', run(id), 'epoch')
  if not current then return 'gone' end
  return current == epoch and 'ok' or 'taken'
end

local function is_live(id)
  local found = redis.call('HMGET', run(id), 'seq', 'ended')
  return found[1] and not found[2]
end

-- A full Redis refuses a script only at a first write that takes memory. Writing, renewing and pruning start with one
-- that frees some, so live runs still end and old ones still go.
local ops = {}

-- `displaced` is a run that holds the idempotency key, and that the caller has found may give it up.
function ops.add(id, ref, record, plan, event, limit, key, fingerprint, displaced)
  local holder = key ~= '' and redis.call('HGET', k('keys'), key)
  if holder and holder ~= displaced then
    local found = redis.call('HMGET', run(holder), 'record', 'fingerprint')
    return {'held', found[1], found[2]}
  end
  if redis.call('ZCARD', k('queue')) >= tonumber(limit) then return {'full'} end
  local seq = redis.call('INCR', k('seq'))
  redis.call('HSET', run(id), 'record', record, 'plan', plan, 'status', 'queued', 'ref', ref, 'seq', seq,
    'epoch', 0, 'key', key, 'fingerprint', fingerprint)
  if key ~= '' then redis.call('HSET', k('keys'), key, id) end
  for _, index in ipairs(indexes(ref, 'queued')) do redis.call('ZADD', index, seq, id) end
  redis.call('ZADD', k('ids'), 0, id)
  redis.call('ZADD', k('queue'), seq, id)
  append(id, event)
  wake('queue')
  return {'added'}
end

function ops.claim(lease)
  return take_all(redis.call('ZRANGE', k('queue'), 0, 0), lease)
end

function ops.claim_cancelled(lease)
  local waiting = {}
  for _, id in ipairs(redis.call('HKEYS', k('cancels'))) do
    if redis.call('ZSCORE', k('queue'), id) then table.insert(waiting, id) end
  end
  return take_all(waiting, lease)
end

function ops.claim_orphans(lease, only_released, most)
  local latest = only_released == '1' and 0 or now()
  return take_all(redis.call('ZRANGEBYSCORE', k('leases'), 0, latest, 'LIMIT', 0, most), lease)
end

-- The rest of the arguments are pairs of a run id and an epoch.
function ops.renew(lease, ...)
  local claims, standings = {...}, {}
  for i = 1, #claims, 2 do
    local found = standing(claims[i], claims[i + 1])
    if found == 'ok' and redis.call('ZREM', k('leases'), claims[i]) == 1 then
      redis.call('ZADD', k('leases'), now() + lease, claims[i])
    end
    table.insert(standings, found)
  end
  return standings
end

function ops.release(id, epoch)
  if standing(id, epoch) == 'ok' and is_live(id) then
    redis.call('HINCRBY', run(id), 'epoch', 1)
    redis.call('ZADD', k('leases'), 0, id)
    wake('queue')
  end
end

function ops.write(id, epoch, serial, event, record, status, ends)
  local found = standing(id, epoch)
  if found ~= 'ok' then return found end
  if tonumber(serial) <= tonumber(redis.call('HGET', run(id), 'serial')) then return 'ok' end
  if not is_live(id) then return 'taken' end
  redis.call('HDEL', run(id), 'serial')
  redis.call('HSET', run(id), 'serial', serial)
  if record ~= '' then
    local before = redis.call('HMGET', run(id), 'status', 'seq')
    redis.call('ZREM', k('by:status:' .. before[1]), id)
    redis.call('ZADD', k('by:status:' .. status), before[2], id)
    redis.call('HSET', run(id), 'record', record, 'status', status)
  end
  if ends == '1' then
    redis.call('HSET', run(id), 'ended', 1)
    redis.call('ZADD', k('ended'), now(), id)
    redis.call('ZREM', k('leases'), id)
    redis.call('HDEL', k('cancels'), id)
    redis.call('DEL', k('mail:' .. id))
  end
  append(id, event)
  return 'ok'
end

function ops.put_log(id, epoch, participant, text)
  if standing(id, epoch) == 'ok' then redis.call('HSET', k('logs:' .. id), participant, text) end
end

function ops.put_grants(id, ...)
  if is_live(id) then redis.call('HSET', k('grants:' .. id), ...) end
end

function ops.request_cancel(id, reason)
  if is_live(id) then
    redis.call('HSETNX', k('cancels'), id, reason)
    wake('queue')
  end
end

function ops.post(id, mail, mailbox)
  if is_live(id) then
    redis.call('RPUSH', k('mail:' .. id), mail)
    wake(mailbox)
  end
end

-- Gives the seq of each run that was looked at, with its record where it has the status, or none is asked for.
function ops.page(index, before, most, status)
  local rows = {}
  for _, id in ipairs(redis.call('ZREVRANGEBYSCORE', k('by:' .. index), before, 0, 'LIMIT', 0, most)) do
    local found = redis.call('HMGET', run(id), 'seq', 'status')
    table.insert(rows, {found[1], (status == '' or status == found[2]) and redis.call('HGET', run(id), 'record') or ''})
  end
  return rows
end

function ops.prune(age, most)
  local ids = redis.call('ZRANGEBYSCORE', k('ended'), 0, now() - age, 'LIMIT', 0, most)
  for _, id in ipairs(ids) do
    local found = redis.call('HMGET', run(id), 'ref', 'status', 'key')
    for _, index in ipairs(indexes(found[1], found[2])) do redis.call('ZREM', index, id) end
    if redis.call('HGET', k('keys'), found[3]) == id then redis.call('HDEL', k('keys'), found[3]) end
    redis.call('ZREM', k('ids'), id)
    redis.call('ZREM', k('ended'), id)
    redis.call('DEL', run(id), k('events:' .. id), k('logs:' .. id), k('grants:' .. id))
  end
  return #ids
end

return ops[ARGV[1]](unpack(ARGV, 2))
