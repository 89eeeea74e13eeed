# The daemon and the webserver share one code server, so the definitions are loaded once.
load_from:
  - grpc_server:
      host: 127.0.0.1
      port:
        env: CODE_PORT
      location_name: food_delivery
