import unittest

from shop import fee


class Fees(unittest.TestCase):
    def test_small_orders_pay(self):
        self.assertEqual(fee(10), 5)

    def test_large_orders_are_free(self):
        self.assertEqual(fee(90), 0)
