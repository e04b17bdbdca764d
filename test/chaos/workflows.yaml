# Each call names its effect, and passes on the receipt of the call before it.
name: payment
start: charge
nodes:
  charge:
    type: action
    action: http
    timeout: 10s
    retry: &retry {attempts: 50, backoff: 50ms, max_backoff: 1s}
    with: {endpoint: bank, body: {effect: "${ref}/charge", amount: "${amount}"}}
    set: {charged: "${result.body}"}
    next: check
  check: {type: condition, next: [{when: amount > 500, to: fee}, {to: small}]}
  fee:
    type: action
    action: http
    timeout: 10s
    retry: *retry
    with: {endpoint: bank, body: {effect: "${ref}/fee", amount: "${amount - 500}", after: "${charged}"}}
    set: {fee: "${result.body}"}
    next: large
  small: {type: end, output: ["${charged}"]}
  large: {type: end, output: ["${charged}", "${fee}"]}
---
name: approval
start: review
nodes:
  review: {type: approval, assignees: ["group:managers"], set: {by: "${result.actor}"}, next: pay, on_reject: refused}
  pay:
    type: action
    action: http
    timeout: 10s
    retry: {attempts: 50, backoff: 50ms, max_backoff: 1s}
    with: {endpoint: bank, body: {effect: "${ref}/pay", amount: "${amount}"}}
    set: {paid: "${result.body}"}
    next: done
  done: {type: end, output: ["${by}", "${paid}"]}
  refused: {type: end, status: rejected, output: [refused]}
---
name: signals
start: first
nodes:
  first: {type: signal, signal: word, set: {one: "${result}"}, next: second}
  second: {type: signal, signal: word, deadline: {after: 1h, to: done}, set: {two: "${result}"}, next: done}
  done: {type: end, output: ["${one}", "${two}"]}
---
name: timer
start: before
nodes:
  before:
    type: action
    action: http
    timeout: 10s
    retry: &retry {attempts: 50, backoff: 50ms, max_backoff: 1s}
    with: {endpoint: bank, body: {effect: "${ref}/before", amount: "${amount}"}}
    set: {began: "${result.body}"}
    next: sleep
  sleep: {type: timer, after: "${amount * 5}ms", next: after}
  after:
    type: action
    action: http
    timeout: 10s
    retry: *retry
    with: {endpoint: bank, body: {effect: "${ref}/after", amount: "${amount}", after: "${began}"}}
    set: {ended: "${result.body}"}
    next: done
  done: {type: end, output: ["${began}", "${ended}"]}
---
name: each
start: split
nodes:
  split: {type: parallel, each: "${lists.range(2 + amount % 4)}", as: i, branch: part, limit: 3, merge: join}
  part:
    type: action
    action: http
    timeout: 10s
    retry: &retry {attempts: 50, backoff: 50ms, max_backoff: 1s}
    with: {endpoint: bank, body: {effect: "${ref}/part${i}", amount: "${amount + i}"}}
    set: {part: "${result.body}"}
  join: {type: merge, collect: {parts: "${part}"}, next: total}
  total:
    type: action
    action: http
    timeout: 10s
    retry: *retry
    with: {endpoint: bank, body: {effect: "${ref}/total", amount: "${size(parts)}", after: "${parts}"}}
    set: {total: "${result.body}"}
    next: done
  done: {type: end, output: "${parts + [total]}"}
---
name: family
start: split
nodes:
  split: {type: parallel, branches: [left, right], merge: join}
  left: {type: workflow, workflow: payment, with: {ref: "${ref}/left", amount: "${amount}"}, set: {a: "${result}"}}
  right: {type: workflow, workflow: payment, with: {ref: "${ref}/right", amount: "${1000 - amount}"}, set: {b: "${result}"}}
  join: {type: merge, next: done}
  done: {type: end, output: "${a + b}"}
---
name: saga
start: reserve
nodes:
  reserve:
    type: action
    action: http
    timeout: 10s
    retry: &retry {attempts: 50, backoff: 50ms, max_backoff: 1s}
    with: {endpoint: bank, body: {effect: "${ref}/reserve", amount: "${amount}"}}
    compensate: {action: http, retry: *retry, with: {endpoint: bank, body: {effect: "${ref}/undo-reserve", amount: "${amount}"}}}
    next: charge
  charge:
    type: action
    action: http
    timeout: 10s
    retry: *retry
    with: {endpoint: bank, body: {effect: "${ref}/charge", amount: "${amount}"}}
    compensate: {action: http, retry: *retry, with: {endpoint: bank, body: {effect: "${ref}/undo-charge", amount: "${amount}"}}}
    next: never
  never: {type: signal}
---
name: once
start: wire
nodes:
  wire:
    type: action
    action: http
    timeout: 10s
    retry: {attempts: 1}
    with: {endpoint: bank, body: {effect: "${ref}/wire", amount: "${amount}"}}
    set: {wired: "${result.body}"}
    next: done
  done: {type: end, output: ["${wired}"]}
