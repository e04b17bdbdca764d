name: order
input:
  type: object
  required: [customer, total]
  properties:
    customer: {type: string}
    total: {type: number}
    postcode: {type: string, default: ""}
stages: [checking, packing, shipped]
start: prepare
nodes:
  prepare: {type: parallel, stage: checking, branches: [reserve, charge], merge: ready}
  reserve:
    type: action
    action: stock.reserve
    set: {reservation: "${result.reference}"}
    compensate: {action: stock.release, with: {reservation: "${result.reference}"}}
  charge:
    type: action
    action: card.charge
    with: {amount: "${total}"}
    set: {charge_id: "${result.reference}"}
    compensate: {action: card.refund, with: {charge: "${result.reference}"}}
  ready: {type: merge, next: pack}
  pack: {type: timer, stage: packing, after: 3s, next: ship}
  ship:
    type: action
    action: carrier.book
    with: {postcode: "${postcode}"}         # with none the carrier refuses: retry with one
    set: {tracking: "${result.reference}"}
    next: shipped
  shipped: {type: end, stage: shipped}
