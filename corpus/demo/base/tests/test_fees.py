import unittest

from shop import fee


class Fees(unittest.TestCase):
    def test_delivery_has_a_flat_fee(self):
        self.assertEqual(fee(10), 4)
