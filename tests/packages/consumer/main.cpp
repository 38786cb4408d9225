#include <objectid.hpp>

#include <iostream>

int main()
{
    using namespace objectid::literals;
    std::cout << "507F1F77BCF86CD799439011"_oid << '\n';
}
