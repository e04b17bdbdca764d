name: order_saga
input:
  type: object
  required: [sku, amount]
  properties: {sku: {type: string}, amount: {type: number, exclusiveMinimum: 0}}
start: reserve
nodes:
  reserve:
    type: action
    action: http
    with: {endpoint: shop, path: /reservations, body: {order: "${run.id}", sku: "${sku}"}}
    compensate: {action: http, with: {endpoint: shop, method: DELETE, path: "/reservations/${run.id}"}}
    next: charge
  charge:
    type: action
    action: http
    with: {endpoint: shop, path: /charges, body: {order: "${run.id}", amount: "${amount}"}}
    compensate: {action: http, with: {endpoint: shop, path: /refunds, body: {order: "${run.id}"}}}
    next: ship
  ship:
    type: action
    action: http
    with: {endpoint: shop, path: /shipments, body: {sku: "${sku}"}, callback: 2d}
    set: {tracking: "${result.tracking}"}
    on_error: not_shipped
  not_shipped: {type: end, status: failed, message: the order could not be shipped}
