import unittest

from shop import fee


class Fee(unittest.TestCase):
    def test_fee(self):
        self.assertEqual([fee(49), fee(50)], [5, 0])
