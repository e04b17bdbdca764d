name: order
schedule: {cron: "0 9 * * mon"}
calendars: {office: {timezone: Europe/Berlin}}
on_end: {channel: erp}
start: [{when: size(lines) == 0, to: refused}, {to: prepare}]
nodes:
  prepare: {type: parallel, branches: [price_lines, {when: "!prepaid", to: payment}], merge: prepared}
  price_lines: {type: parallel, each: "${lines}", as: line, branch: price, limit: 10, merge: priced}
  price: {type: action, action: http, description: Asks the catalog, on_error: [{when: error.status == 404, to: refused}]}
  priced: {type: merge}
  payment: {type: signal, signal: paid, deadline: {after: 3d, to: refused}}
  prepared: {type: merge, wait: all, next: check}
  check:
    type: condition
    next: [{when: amount > 5000, to: review}, {when: rush, to: ship}, {to: cool_off}]
  review:
    type: approval
    assignees: ["group:managers", "user:ada"]
    next: ship
    rule: {quorum: 2}
    channel: mail
    cc: "group:audit"
    calendar: office
    remind: {every: 30m}
    escalate: [{after: 1h, assignees: ["user:cfo"]}]
    on_reject: refused
    on_return: ask_again
    deadline: {after: 2h, to: [{when: rush, to: ship}, {to: review}]}
  cool_off: {type: timer, after: 2h, next: ship}
  ship: {type: workflow, workflow: shipping, on_error: refused}
  refused: {type: end, status: rejected}
  ask_again: {type: notify, channel: mail, to: "${buyer}", next: review}
