name: order
input:
  type: object
  required: [parcels]
  properties:
    parcels:
      type: array
      minItems: 1
      items: {type: object, required: [kg], properties: {kg: {type: number, exclusiveMinimum: 0}}}
stages: [shipping, delivered, undeliverable]
start: split
nodes:
  split: {type: parallel, stage: shipping, each: "${parcels}", as: parcel, branch: ship, merge: arrived}
  ship:
    type: workflow
    workflow: shipment
    with: {kg: "${parcel.kg}"}
    set: {receipt: "${result}"}
    on_error: [{to: undeliverable, set: {why: "${error.message}"}}]    # leaving the block cancels the other shipments
  arrived: {type: merge, collect: {receipts: "${receipt}"}, next: delivered}
  delivered:
    type: end
    stage: delivered
    output: {postage: "${sum(receipts.map(r, r.postage))}", signed_by: "${receipts.map(r, r.signed_by)}"}
  undeliverable: {type: end, stage: undeliverable, status: failed, message: "${why}"}
