name: expense
input:
  type: object
  title: Expense claim
  description: Get back what you paid for work.
  required: [purpose, amount]
  properties:
    purpose: {type: string, title: What was it for?, minLength: 1}
    amount: {type: number, title: Amount in euros, exclusiveMinimum: 0}
    category: {title: Category, enum: [travel, equipment, training, meals], default: travel}
stages: [with_manager, with_finance, paid, refused]
start:
  - {when: amount <= 50, to: reimburse}     # small claims need no one
  - {to: manager}
nodes:
  manager:
    type: approval
    stage: with_manager
    title: "${purpose}"
    assignees: ["group:managers"]
    with: {amount: "${amount}", category: "${category}"}
    next:
      - {when: amount > 2000, to: finance}
      - {to: reimburse}
    on_reject: refused
  finance:
    type: approval
    stage: with_finance
    title: "${purpose}"
    assignees: ["group:finance"]
    with: {amount: "${amount}", category: "${category}"}
    form:
      type: object
      required: [cost_centre]
      properties:
        cost_centre: {title: Cost centre, enum: [engineering, sales, operations]}
    set: {cost_centre: "${result.data.cost_centre}"}
    next: reimburse
    on_reject: refused
  reimburse:
    type: action
    action: http
    with: {endpoint: finance, method: POST, path: /payments, body: {amount: "${amount}"}}
    set: {payment_id: "${result.body.id}"}
    next: paid
  paid: {type: end, stage: paid}
  refused: {type: end, stage: refused, status: rejected}
