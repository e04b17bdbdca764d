name: tiered
input:
  type: object
  required: [item, amount]
  additionalProperties: false   # or a requester could bring their own `account`
  properties:
    item: {type: string}
    amount: {type: number, exclusiveMinimum: 0}
    patience: {type: string, default: 2d}   # before the CFO is asked too
stages: [with_manager, in_review, paying, ordered, delivered]
start: manager
nodes:
  manager:
    type: approval
    stage: with_manager
    title: "${item} for ${amount}"
    with: {item: "${item}", amount: "${amount}"}
    assignees: ["group:managers"]
    channel: approvals
    next:
      - {when: amount > 5000, to: review}
      - {to: pay}
  review: {type: parallel, stage: in_review, branches: [finance, legal], merge: reviewed}
  finance:
    type: approval
    title: "Budget for ${item}"
    with: {item: "${item}", amount: "${amount}"}
    assignees: ["group:finance"]
    channel: approvals
    form: {type: object, required: [account], properties: {account: {type: string}}}
    escalate: [{after: "${patience}", assignees: ["user:cfo"]}]
    set: {account: "${result.data.account}"}
  legal:
    type: approval
    title: "Contract for ${item}"
    with: {item: "${item}", amount: "${amount}"}
    assignees: ["group:legal"]
    channel: approvals
  reviewed: {type: merge, next: pay}
  pay:
    type: action
    stage: paying
    action: bank.pay
    with: {amount: "${amount}", account: "${has(account) ? account : 'petty'}"}
    set: {payment: "${result.id}"}
    next: delivery
  delivery: {type: signal, stage: ordered, signal: delivered, set: {signed_by: "${result.by}"}, next: done}
  done: {type: end, stage: delivered, output: {payment: "${payment}", signed_by: "${signed_by}"}}
