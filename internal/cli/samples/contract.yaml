name: contract
input:
  type: object
  title: Supplier contract
  description: Have a manager and the legal team sign a new contract.
  required: [supplier, yearly_cost]
  properties:
    supplier: {type: string, title: Supplier, minLength: 1}
    yearly_cost: {type: number, title: Cost a year in euros, minimum: 0}
    renews: {type: boolean, title: Renews by itself, default: false}
stages: [in_review, signed, lapsed]
start: review
nodes:
  review:
    type: approval
    stage: in_review
    title: "Contract with ${supplier}"
    assignees: ["group:legal", "group:managers"]
    rule: all
    with: {yearly_cost: "${yearly_cost}", renews: "${renews}"}
    deadline: {after: 14d, to: lapsed}
    next: file
  file: {type: action, action: documents.file, with: {supplier: "${supplier}"}, set: {document: "${result.reference}"}, next: signed}
  signed: {type: end, stage: signed}
  lapsed: {type: end, stage: lapsed, status: rejected, message: not signed within two weeks}
