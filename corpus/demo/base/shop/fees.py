def fee(total):
    return 4
