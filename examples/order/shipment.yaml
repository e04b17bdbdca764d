name: shipment
input:
  type: object
  required: [kg]
  properties: {kg: {type: number}}
start: [{when: kg > 30, to: too_heavy}, {to: label}]
nodes:
  label: {type: action, action: echo, set: {postage: "${4.5 + kg * 0.2}"}, next: in_transit}
  in_transit:
    type: signal
    signal: delivered
    deadline: {after: 14d, to: lost}
    set: {signed_by: "${result.by}"}
    next: done
  done: {type: end, output: {postage: "${postage}", signed_by: "${signed_by}"}}
  too_heavy: {type: end, status: rejected, message: "a parcel of ${kg} kg is too heavy"}
  lost: {type: end, status: failed, message: a parcel was lost}
