name: purchase
input:                       # JSON Schema; the input's properties become the run's variables
  type: object
  required: [amount]
  properties: {amount: {type: number, exclusiveMinimum: 0}}
stages: [pending_approval, paid, refused]    # the business states; an undeclared one is an error
start: check_amount
nodes:
  check_amount:
    type: condition
    next:
      - {when: amount > 5000, to: manager}
      - {to: auto_approve}
  auto_approve: {type: action, action: echo, set: {approved_by: system}, next: pay}
  manager:
    type: approval
    stage: pending_approval
    title: "Purchase of ${amount}"
    assignees: ["group:managers"]
    set: {approved_by: "${result.actor}"}
    next: pay
    on_reject: refused
  pay:
    type: action
    action: http
    with: {endpoint: finance, method: POST, path: /payments, body: {amount: "${amount}"}}
    set: {payment_id: "${result.body.id}"}
    next: done
  done: {type: end, stage: paid}
  refused: {type: end, stage: refused, status: rejected}
